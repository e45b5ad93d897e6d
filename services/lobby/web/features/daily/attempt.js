/** @import { Daily } from "../../net/http.js" */
/** @import { Row } from "../../net/protocol.js" */
/** @import { MatchEvent } from "../match/match.js" */
import { Emitter } from "../../lib/emitter.js";
import { deviceStorage } from "../../lib/storage.js";
import { getDaily, postDailyGuess } from "../../net/daily.js";
import { hasErrorCode } from "../../net/request-error.js";

/** The player's attempt at one day's code. To the composer it looks like a match in which they are always on turn. */
export class DailyAttempt {
  /**
   * This is the guess that has been sent but not yet answered.
   * @type {Row | null}
   */
  unanswered = null;
  /** @type {Emitter<MatchEvent | null>} */
  changed = new Emitter();

  /**
   * @param {Daily} daily
   * @param {string} today the date on which the screen was opened. A code that was begun before
   *   midnight still counts for the streak.
   */
  constructor(daily, today) {
    this.daily = daily;
    this.today = today;
  }

  get view() {
    const { rows } = this.daily;
    return { seats: [{ ready: true, rows, row_count: rows.length }] };
  }

  get ourTurn() {
    return !this.unanswered && !this.daily.solved;
  }

  /** The player chooses no secret here, so the composer never calls this. */
  async ready() {}

  /** @param {string} digits */
  async guess(digits) {
    this.unanswered = { index: this.daily.rows.length, digits };
    this.changed.emit(null);
    deviceStorage.set("daily", true);
    try {
      this.#update(await postDailyGuess(this.daily.date, this.today, this.unanswered));
    } catch (error) {
      if (hasErrorCode(error, "wrong_index")) await this.refresh();
      throw error;
    } finally {
      this.unanswered = null;
      this.changed.emit(null);
    }
  }

  /** Fetches any guesses that were made in another tab, or whose answer was lost. */
  async refresh() {
    const daily = await getDaily(this.daily.date, this.today).catch(() => null);
    if (daily) this.#update(daily);
    this.changed.emit(null);
  }

  /** @param {Daily} daily */
  #update(daily) {
    if (daily.rows.length >= this.daily.rows.length) this.daily = daily;
  }
}
