/** @import { Message, Row, View } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { Emitter } from "../../lib/emitter.js";
import { getRows } from "../../net/api.js";
import { hasErrorCode } from "../../net/request-error.js";

/** This is the server's page size, so one request loads the page before the rows that we have. */
const ROWS_PER_PAGE = 200;

/** @typedef {Extract<Message, { seq: number }>} MatchEvent */
/** @typedef {{ seat: number, credit_ms: number, cause: string }} Credit */

/** @param {number} seat */
export const other = (seat) => (seat === 0 ? 1 : 0);

/**
 * Returns the time that was given back between two views.
 * @param {View} earlier
 * @param {View} later
 * @returns {Credit[]}
 */
function creditsSince(earlier, later) {
  const credits = /** @type {const} */ ([0, 1]).flatMap((seat) =>
    Object.entries(later.seats[seat].credited_ms ?? {}).map(([cause, total]) => {
      return { seat, cause, credit_ms: total - (earlier.seats[seat].credited_ms?.[cause] ?? 0) };
    }),
  );
  return credits.filter(({ credit_ms }) => credit_ms > 0);
}

/** The state of one match: the server's last view of it, updated by the events since then. */
export class Match {
  /**
   * This is null until the server has sent a view.
   * @type {View | null}
   */
  view = null;
  /** This is true if the server does not know the match and never sent us a view of it. */
  missing = false;
  /**
   * This is the player's guess that has been sent but not yet answered.
   * @type {Row | null}
   */
  unanswered = null;
  /**
   * Fires after each change, with the event that caused it if there was one.
   * @type {Emitter<MatchEvent | null>}
   */
  changed = new Emitter();
  /**
   * Fires when time is given back, whether an event or a new view reported it.
   * @type {Emitter<Credit>}
   */
  credited = new Emitter();

  #socket;
  /**
   * This is when the clocks were last updated, in monotonic time, which ignores the device's date.
   */
  #readAt = 0;
  /**
   * Events of the ended phase are held here until the `ended` event brings the result.
   * @type {MatchEvent[]}
   */
  #finalEvents = [];

  /**
   * @param {string} id
   * @param {Socket} socket
   */
  constructor(id, socket) {
    this.id = id;
    this.#socket = socket;
  }

  /** Whether the socket is connected, so that changes can arrive. */
  get online() {
    return this.#socket.online;
  }

  /** Whether both players are known to be people. */
  get isBetweenPeople() {
    return this.view?.seats.every(({ player }) => !player.bot) ?? false;
  }

  /** Whether the server would accept a guess from this player now. */
  get ourTurn() {
    return this.view?.phase === "playing" && this.view.turn === this.view.you && !this.unanswered;
  }

  /** @param {number} seat */
  clockMs(seat) {
    if (!this.view) return 0;
    const spent = this.view.running[seat] ? performance.now() - this.#readAt : 0;
    return Math.max(0, this.view.clocks_ms[seat] - spent);
  }

  /**
   * @param {number} seat
   * @returns {number | null} null unless that player is away from a live match
   */
  graceMs(seat) {
    const left = this.view?.seats[seat].grace_left_ms ?? null;
    if (left === null || this.view?.phase === "ended") return null;
    return Math.max(0, left - (performance.now() - this.#readAt));
  }

  /** @param {View} view */
  replace(view) {
    const missed = this.view ? creditsSince(this.view, view) : [];
    this.view = view;
    this.missing = false;
    this.#finalEvents = [];
    this.#readAt = performance.now();
    missed.forEach((credit) => this.credited.emit(credit));
    this.#emitChange(null);
  }

  /** @param {MatchEvent} event */
  apply(event) {
    const { view } = this;
    if (!view) return;
    if (event.phase !== "ended") return this.#applyEvent(view, event);
    // The winning guess arrives just before the result. Both are applied together, so that no
    // screen shows an ended match without a result.
    this.#finalEvents.push(event);
    if (event.type !== "ended") return;
    view.result = event.result;
    view.seats.forEach((seat, index) => (seat.secret = event.secrets[index]));
    for (const held of this.#finalEvents.splice(0)) this.#applyEvent(view, held);
  }

  /**
   * @param {View} view
   * @param {MatchEvent} event
   */
  #applyEvent(view, event) {
    const { seq, phase, turn, clocks_ms, running } = event;
    Object.assign(view, { seq, phase, turn, clocks_ms, running });
    view.seats.forEach((seat, index) => (seat.grace_left_ms = event.grace_left[index]));
    this.#readAt = performance.now();

    if (event.type === "readied") {
      view.seats[event.seat].ready = true;
      // The secret may have been chosen in another tab. No event includes it, so we ask for a view.
      if (event.seat === view.you && view.seats[event.seat].secret === null) this.refresh();
    } else if (event.type === "guessed") {
      const { index, digits, marks, exact, present } = event;
      const seat = view.seats[event.seat];
      if (index === seat.row_count) seat.rows.push({ index, digits, marks, exact, present });
      seat.row_count = Math.max(seat.row_count, index + 1);
    } else if (event.type === "clocks" && event.credit_ms > 0) {
      const totals = (view.seats[event.seat].credited_ms ??= {});
      totals[event.cause] = (totals[event.cause] ?? 0) + event.credit_ms;
      this.credited.emit(event);
    }
    this.#emitChange(event);
  }

  /**
   * Asks the server for a new view. It does nothing offline, as `MatchTracker` asks again on
   * reconnecting.
   */
  refresh() {
    if (!this.#socket.online) return;
    this.#socket.send({ type: "watch", match: this.id }).catch((error) => {
      // A truncated link has a malformed id, which the server refuses as `bad_message`.
      if (hasErrorCode(error, "no_such_match", "bad_message")) this.#markMissing();
    });
  }

  unwatch() {
    if (!this.#socket.online) return;
    // If this fails we only get events that nobody reads.
    this.#socket.send({ type: "unwatch", match: this.id }).catch(() => {});
  }

  /** @param {string} secret */
  async ready(secret) {
    await this.#socket.send({ type: "ready", match: this.id, secret });
    if (!this.view || this.view.you === null) return;
    Object.assign(this.view.seats[this.view.you], { ready: true, secret });
    this.#emitChange(null);
  }

  /** @param {string} digits */
  async guess(digits) {
    if (!this.view || this.view.you === null) return;
    const index = this.view.seats[this.view.you].row_count;
    this.unanswered = { index, digits };
    this.#emitChange(null);
    try {
      await this.#socket.send({ type: "guess", match: this.id, index, digits });
    } catch (error) {
      this.unanswered = null;
      this.#emitChange(null);
      throw error;
    }
  }

  /** @param {AbortSignal} signal aborted if the player changes their mind */
  async resign(signal) {
    await this.#socket.attempt({ type: "resign", match: this.id }, signal);
  }

  /** @param {AbortSignal} signal aborted if the player leaves the result */
  async rematch(signal) {
    await this.#socket.attempt({ type: "rematch", match: this.id }, signal);
  }

  /**
   * Fetches the page of guesses before the earliest one that we have.
   * @param {number} seat
   */
  async loadEarlier(seat) {
    const held = this.view?.seats[seat].rows;
    const end = held?.[0]?.index;
    if (!held || !end) return;
    const { rows } = await getRows(this.id, seat, Math.max(0, end - ROWS_PER_PAGE));
    held.unshift(...rows.filter((row) => row.index < held[0].index));
    if (held[0].index < end) this.#emitChange(null);
  }

  /**
   * Handles a match that the server does not know. If we saw it live, its history was lost, so it
   * is aborted.
   */
  #markMissing() {
    if (!this.view) {
      this.missing = true;
      this.#emitChange(null);
    } else if (this.view.phase !== "ended") {
      this.replace({
        ...this.view,
        phase: "ended",
        turn: null,
        running: [false, false],
        result: { winner: null, reason: "aborted" },
      });
    }
  }

  /** @param {MatchEvent | null} event */
  #emitChange(event) {
    const { view, unanswered } = this;
    if (view && view.you !== null && unanswered) {
      const answered = view.seats[view.you].row_count > unanswered.index;
      if (answered || view.phase === "ended") this.unanswered = null;
    }
    this.changed.emit(event);
  }
}
