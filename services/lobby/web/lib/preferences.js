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
  #values;

  /**
   * @param {string} key
   * @param {readonly T[]} values the first is the default
   * @param {string | null} [given] a value from the host platform, which replaces the stored one
   */
  constructor(key, values, given) {
    const stored = deviceStorage.get(key);
    this.#key = key;
    this.#values = values;
    const named = this.named(given);
    if (named) this.store(named);
    this.#value = named ?? values.find((value) => value === stored) ?? values[0];
  }

  /**
   * Returns the value that a host platform means by a text such as `dark` or `es-MX`, if any.
   * @param {unknown} text
   */
  named(text) {
    return this.#values.find((value) => value === String(text).toLowerCase().split(/[-_]/)[0]);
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

const fromHost = new URLSearchParams(location.hash.slice(1));
const languages = /** @type {const} */ (["en", "es"]);
const wanted = navigator.languages.map((tag) => tag.split("-")[0]);
const offered = wanted.flatMap((code) => languages.filter((known) => known === code));

export const language = new Preference(
  "language",
  [...offered, ...languages],
  fromHost.get("lang"),
);
export const theme = new Preference(
  "theme",
  /** @type {const} */ (["auto", "light", "dark"]),
  fromHost.get("theme"),
);
export const sound = new Preference("sound", [true, false]);
export const secretHidden = new Preference("secret-hidden", [false, true]);
export const rated = new Preference("rated", [false, true]);
export const phrasesMuted = new Preference("phrases-muted", [false, true]);
export const notifies = new Preference("notifies", [false, true]);
