import { Emitter } from "./emitter.js";
import { deviceStorage } from "./storage.js";

/**
 * A setting that is stored on this device.
 * @template T
 */
class Preference {
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #key;
  #value;

  /**
   * @param {string} key
   * @param {readonly T[]} values the first is the default
   */
  constructor(key, values) {
    const stored = deviceStorage.get(key);
    this.#key = key;
    this.#value = values.find((value) => value === stored) ?? values[0];
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    this.#value = value;
    this.store(value);
    this.changed.emit();
  }

  /**
   * Sets the value that the next page load begins with, and leaves this page as it is.
   * @param {T} value
   */
  store(value) {
    deviceStorage.set(this.#key, value);
  }
}

const languages = /** @type {const} */ (["en", "es"]);
const wanted = navigator.languages.map((tag) => tag.split("-")[0]);
const offered = wanted.flatMap((code) => languages.filter((known) => known === code));

export const language = new Preference("language", [...offered, ...languages]);
export const theme = new Preference("theme", /** @type {const} */ (["auto", "light", "dark"]));
export const sound = new Preference("sound", [true, false]);
export const secretHidden = new Preference("secret-hidden", [false, true]);
export const rated = new Preference("rated", [false, true]);
export const phrasesMuted = new Preference("phrases-muted", [false, true]);
export const notifies = new Preference("notifies", [false, true]);
