/** @import { MatchEvent, Row, SeatIndex, View } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { getRows } from "../net/api.js";
import { refusedAs } from "../net/refusal.js";
import { Topic } from "../topic.js";

/** The server's page size, so that one request fills the gap before the rows that we hold. */
const ROWS_PER_PAGE = 200;

/** @typedef {{ seat: SeatIndex, credit_ms: number, cause: string }} Credit */

/** @param {SeatIndex} seat */
export const other = (seat) => (seat === 0 ? 1 : 0);

/**
 * The time that was given back between two views.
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

/** One match as this player may see it: the last view, and the events since. */
export class Match {
  /** @type {View | null} null until the server has sent one */
  view = null;
  /** The server has no such match, and we never saw it. */
  missing = false;
  /** @type {Row | null} our guess that has been sent and has no answer yet */
  unanswered = null;
  /** @type {Topic<MatchEvent | null>} carries the event, if one was the cause */
  changed = new Topic();
  /** @type {Topic<Credit>} time was given back, whether an event or a new view told of it */
  credited = new Topic();

  #socket;
  /** When the clocks were read. Monotonic, so the device's date and time don't matter. */
  #readAt = 0;
  /** @type {MatchEvent[]} events that say the match is over, held until `ended` says how */
  #closing = [];

  /**
   * @param {string} id
   * @param {Session} session
   */
  constructor(id, session) {
    this.id = id;
    this.#socket = session.socket;
  }

  /** Whether the server can tell us of changes now. */
  get online() {
    return this.#socket.online;
  }

  /** Whether a guess of ours would be taken now. */
  get ourTurn() {
    return this.view?.phase === "playing" && this.view.turn === this.view.you && !this.unanswered;
  }

  /** @param {SeatIndex} seat */
  clockMs(seat) {
    if (!this.view) return 0;
    const spent = this.view.running[seat] ? performance.now() - this.#readAt : 0;
    return Math.max(0, this.view.clocks_ms[seat] - spent);
  }

  /**
   * @param {SeatIndex} seat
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
    this.#closing = [];
    this.#readAt = performance.now();
    missed.forEach((credit) => this.credited.emit(credit));
    this.#settle(null);
  }

  /** @param {MatchEvent} event */
  apply(event) {
    const { view } = this;
    if (!view) return;
    if (event.phase !== "ended") return this.#advance(view, event);
    // The winning guess comes just before its result, and no screen should show an end without one.
    this.#closing.push(event);
    if (event.type !== "ended") return;
    view.result = event.result;
    view.seats.forEach((seat, index) => (seat.secret = event.secrets[index]));
    for (const held of this.#closing.splice(0)) this.#advance(view, held);
  }

  /**
   * @param {View} view
   * @param {MatchEvent} event
   */
  #advance(view, event) {
    const { seq, phase, turn, clocks_ms, running } = event;
    Object.assign(view, { seq, phase, turn, clocks_ms, running });
    view.seats.forEach((seat, index) => (seat.grace_left_ms = event.grace_left[index]));
    this.#readAt = performance.now();

    if (event.type === "readied") {
      view.seats[event.seat].ready = true;
      // No event carries a secret, and ours may have been chosen in another tab.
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
    this.#settle(event);
  }

  /** Asks for a view. Offline there is no need: the session asks after each `welcome`. */
  refresh() {
    if (!this.#socket.online) return;
    this.#socket.send({ type: "watch", match: this.id }).catch((error) => {
      // A link that was cut short holds an id which the server can't even read.
      if (refusedAs(error, "no_such_match", "bad_message")) this.#lose();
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
    this.#settle(null);
  }

  /** @param {string} digits */
  async guess(digits) {
    if (!this.view || this.view.you === null) return;
    const index = this.view.seats[this.view.you].row_count;
    this.unanswered = { index, digits };
    this.#settle(null);
    try {
      await this.#socket.send({ type: "guess", match: this.id, index, digits });
    } catch (error) {
      this.unanswered = null;
      this.#settle(null);
      throw error;
    }
  }

  async resign() {
    await this.#socket.send({ type: "resign", match: this.id });
  }

  async rematch() {
    await this.#socket.send({ type: "rematch", match: this.id });
  }

  /**
   * Fetches the page of guesses before those that we hold.
   * @param {SeatIndex} seat
   */
  async loadEarlier(seat) {
    const held = this.view?.seats[seat].rows;
    const end = held?.[0]?.index;
    if (!held || !end) return;
    const { rows } = await getRows(this.id, seat, Math.max(0, end - ROWS_PER_PAGE));
    held.unshift(...rows.filter((row) => row.index < held[0].index));
    if (held[0].index < end) this.#settle(null);
  }

  /** A match that we saw live and the server no longer has is one whose history was lost. */
  #lose() {
    if (!this.view) {
      this.missing = true;
      this.#settle(null);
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
  #settle(event) {
    const { view, unanswered } = this;
    if (view && view.you !== null && unanswered) {
      const answered = view.seats[view.you].row_count > unanswered.index;
      if (answered || view.phase === "ended") this.unanswered = null;
    }
    this.changed.emit(event);
  }
}
