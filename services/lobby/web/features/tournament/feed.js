/** @import { App } from "../../app/state.js" */
/** @import { Tournament, TournamentEntry, TournamentOverview } from "../../net/http.js" */
import { Emitter } from "../../lib/emitter.js";
import { sleep } from "../../lib/timer.js";
import { hasErrorCode } from "../../net/request-error.js";
import { getOverview, getOwnEntry } from "../../net/tournaments.js";

/** Nothing urgent depends on polling, because a match comes over the socket. */
const POLL_MS = 1_500;
const SLOW_POLL_MS = 5_000;
/** A tournament is polled slowly if it has more players than this, or starts later than this. */
const MANY_PLAYERS = 200;
const SOON_MS = 600_000;

const PHASE_ORDER = { waiting: 0, running: 1, ended: 2, cancelled: 2 };

/** @param {Tournament} tournament */
export const isOver = ({ phase }) => phase === "ended" || phase === "cancelled";

/** @param {Tournament} tournament */
export const isFarOff = ({ phase, countdown_ms }) =>
  phase === "waiting" && (countdown_ms ?? 0) > SOON_MS;

/** Keeps a tournament's state up to date while its screen is open. */
export class TournamentFeed {
  /**
   * This is null until the first answer.
   * @type {TournamentOverview | null}
   */
  overview = null;
  /**
   * Where the player stands. It is null until we know, and on a screen that has no player.
   * @type {TournamentEntry | null}
   */
  entry = null;
  /**
   * Why the latest poll failed, if it did.
   * @type {unknown}
   */
  error = null;
  /** @type {Emitter<void>} */
  changed = new Emitter();

  #app;
  #readAt = 0;
  /** Counts polls, so that the answer to an overtaken one is ignored. */
  #polls = 0;

  /**
   * @param {string} id
   * @param {App | null} app null if the screen is the same for everyone
   * @param {AbortSignal} signal
   */
  constructor(id, app, signal) {
    this.id = id;
    this.#app = app;
    app?.welcomed.on(() => this.refresh(), signal);
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(), {
      signal,
    });
    this.#keepPolling(signal);
  }

  get isMissing() {
    return hasErrorCode(this.error, "not_found");
  }

  /**
   * Returns what is left now of a time in the last answer.
   * @param {number} ms
   */
  remaining(ms) {
    return Math.max(0, ms - (performance.now() - this.#readAt));
  }

  /**
   * Asks for everything now.
   * @param {Tournament} [known] the answer to a change, which is newer than another lobby's cache
   */
  async refresh(known) {
    if (known && this.overview) this.#show({ ...this.overview, tournament: known });
    await this.#poll(true);
  }

  /** @param {AbortSignal} signal */
  async #keepPolling(signal) {
    while (!signal.aborted) {
      // A crowd of spectators costs the tournament's owner nothing, as only players ask for their entry.
      const isListed = this.overview?.standings.some(
        ({ player }) => player.id === this.#app?.account.player?.id,
      );
      if (!document.hidden || !this.overview)
        await this.#poll(this.entry?.status !== "not_joined" || !!isListed);
      const tournament = this.overview?.tournament;
      if (this.isMissing || (tournament && isOver(tournament) && !this.error)) return;
      const isSlow = tournament && (tournament.players > MANY_PLAYERS || isFarOff(tournament));
      await sleep(isSlow ? SLOW_POLL_MS : POLL_MS, signal);
    }
  }

  /** @param {boolean} withEntry */
  async #poll(withEntry) {
    const poll = ++this.#polls;
    try {
      const overview = await getOverview(this.id);
      // This comes second, so that it is final if the overview is.
      const entry =
        withEntry && this.#app?.account.player ? await getOwnEntry(this.id) : this.entry;
      if (poll !== this.#polls) return;
      [this.entry, this.error] = [entry, null];
      this.#show(overview);
    } catch (error) {
      if (poll !== this.#polls) return;
      this.error = error;
      this.changed.emit();
    }
  }

  /** @param {TournamentOverview} overview */
  #show(overview) {
    const shown = this.overview?.tournament.phase ?? "waiting";
    if (PHASE_ORDER[overview.tournament.phase] >= PHASE_ORDER[shown]) {
      this.overview = overview;
      this.#readAt = performance.now();
    }
    this.changed.emit();
  }
}
