/** @import { Mark, Player, Seat, Terms } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { t } from "../../lib/i18n.js";
import { sleep } from "../../lib/timer.js";
import { randomCode } from "../match/code.js";
import { Match } from "../match/match.js";

/** @type {Terms} */
export const TERMS = { length: 4, repeats: false, format: "positional", clock_ms: 300_000 };

const COACH_THINKS_MS = 700;

/** @type {(secret: string, guess: string) => Mark[]} The digits of both are all distinct. */
const marksOf = (secret, guess) =>
  [...guess].map((digit, at) =>
    secret[at] === digit ? "exact" : secret.includes(digit) ? "present" : "absent",
  );

/** @type {(player: Player, ready: boolean) => Seat} */
const seatOf = (player, ready) => ({
  player,
  ready,
  grace_left_ms: null,
  secret: null,
  row_count: 0,
  rows: [],
});

/**
 * A match against a coach, which is played in the page alone. The coach never wins, and settles on its
 * secret only as the player guesses, so that the first guess shows every mark and the lesson is short.
 * Each answer is true of the final secret.
 */
export class Lesson extends Match {
  #secret = "";
  #signal;

  /**
   * @param {Socket} socket
   * @param {AbortSignal} signal
   */
  constructor(socket, signal) {
    super("lesson", socket);
    this.#signal = signal;
    this.replace({
      id: this.id,
      seq: 0,
      terms: TERMS,
      grace_ms: 0,
      phase: "choosing",
      you: 0,
      first: 0,
      turn: null,
      clocks_ms: [TERMS.clock_ms, TERMS.clock_ms],
      running: [false, false],
      seats: [
        seatOf({ id: "", name: t("learn.you") }, false),
        seatOf({ id: "", name: t("learn.coach") }, true),
      ],
      result: null,
    });
  }

  /** @param {string} secret */
  async ready(secret) {
    if (!this.view) return;
    Object.assign(this.view.seats[0], { ready: true, secret });
    this.replace({ ...this.view, phase: "playing", turn: 0 });
  }

  /** @param {string} digits */
  async guess(digits) {
    if (!this.view) return;
    const [own, coach] = this.view.seats;
    if (own.row_count < 2) this.#settleSecret(own.rows[0]?.digits ?? digits, digits);
    this.#addRow(0, digits, this.#secret);
    if (digits === this.#secret) {
      coach.secret = digits;
      return this.replace({
        ...this.view,
        phase: "ended",
        turn: null,
        result: { winner: 0, reason: "cracked" },
      });
    }
    this.replace({ ...this.view, turn: 1 });
    await sleep(COACH_THINKS_MS, this.#signal);
    let miss = randomCode(TERMS);
    while (miss === own.secret) miss = randomCode(TERMS);
    this.#addRow(1, miss, own.secret ?? "");
    this.replace({ ...this.view, turn: 0 });
  }

  /**
   * The secret keeps the first guess's first digit, swaps the next two, and ends in a digit that it
   * lacks. That digit is one of the second guess, if it has tried a new one.
   * @param {string} first
   * @param {string} latest
   */
  #settleSecret(first, latest) {
    const last = [..."0123456789", ...latest].reverse().find((digit) => !first.includes(digit));
    this.#secret = first[0] + first[2] + first[1] + last;
  }

  /** @type {(seat: number, digits: string, secret: string) => void} */
  #addRow = (seat, digits, secret) => {
    const board = this.view?.seats[seat];
    board?.rows.push({ index: board.row_count++, digits, marks: marksOf(secret, digits) });
  };
}
