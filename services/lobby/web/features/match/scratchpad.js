import { Emitter } from "../../lib/emitter.js";
import { tabStorage } from "../../lib/storage.js";

/** @typedef {"out" | "in"} Note whether the player thinks that a digit is in the secret */

/**
 * @typedef {object} Contents
 * @property {string} secret typed, and not yet committed
 * @property {string} guess typed, and not yet sent
 * @property {{ move: number, digits: string } | null} sent the secret (move 0) or guess that the
 *   server has not answered yet
 * @property {Partial<Record<string, Note>>} notes by digit
 */

/**
 * A player's unsent input and private notes for one match. They are stored in the tab, and survive
 * a reload.
 */
export class Scratchpad {
  /** @type {Emitter<void>} */
  changed = new Emitter();
  /** @type {Contents} */
  contents = { secret: "", guess: "", sent: null, notes: {} };
  #match;

  /** @param {string} match */
  constructor(match) {
    const stored = tabStorage.get("scratchpad");
    this.#match = match;
    if (stored?.match === match) Object.assign(this.contents, stored.jottings);
  }

  /** @param {Partial<Contents>} changes */
  write(changes) {
    Object.assign(this.contents, changes);
    tabStorage.set("scratchpad", { match: this.#match, jottings: this.contents });
    this.changed.emit();
  }

  /**
   * Changes a digit's note to the next in the cycle: none, ruled out, likely.
   * @param {string} digit
   */
  cycleNote(digit) {
    const { notes } = this.contents;
    /** @type {Note | undefined} */
    const next = !notes[digit] ? "out" : notes[digit] === "out" ? "in" : undefined;
    this.write({ notes: { ...notes, [digit]: next } });
    return next;
  }
}
