import { tab } from "../storage.js";
import { Topic } from "../topic.js";

/** @typedef {"out" | "in"} Note a player's own belief about a digit */

/**
 * @typedef {object} Jottings
 * @property {string} secret typed, and not yet committed
 * @property {string} guess typed, and not yet sent
 * @property {Partial<Record<string, Note>>} notes by digit
 */

/** What a player has done in a match that only this tab knows. It survives a reload. */
export class Scratchpad {
  /** @type {Topic<void>} */
  changed = new Topic();
  /** @type {Jottings} */
  jottings = { secret: "", guess: "", notes: {} };
  #match;

  /** @param {string} match */
  constructor(match) {
    const stored = tab.get("scratchpad");
    this.#match = match;
    if (stored?.match === match) Object.assign(this.jottings, stored.jottings);
  }

  /** @param {Partial<Jottings>} changes */
  write(changes) {
    Object.assign(this.jottings, changes);
    tab.set("scratchpad", { match: this.#match, jottings: this.jottings });
    this.changed.emit();
  }

  /**
   * Steps a digit from no note to ruled out, to kept, and back.
   * @param {string} digit
   */
  cycleNote(digit) {
    const { notes } = this.jottings;
    /** @type {Note | undefined} */
    const next = !notes[digit] ? "out" : notes[digit] === "out" ? "in" : undefined;
    this.write({ notes: { ...notes, [digit]: next } });
    return next;
  }
}
