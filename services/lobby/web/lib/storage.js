import { NAMESPACE } from "./config.js";

/** Stores JSON values in web storage. If the browser blocks it, values are kept in memory. */
class JsonStorage {
  /** @type {Map<string, unknown>} */
  #fallback = new Map();
  #area;

  /** @param {() => Storage} area a function, because reading a blocked storage property throws */
  constructor(area) {
    this.#area = area;
  }

  /**
   * @param {string} key
   * @returns {any} null if nothing readable is there
   */
  get(key) {
    if (this.#fallback.has(key)) return this.#fallback.get(key);
    try {
      return JSON.parse(this.#area().getItem(`${NAMESPACE}.${key}`) ?? "null");
    } catch {
      return null;
    }
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    try {
      this.#area().setItem(`${NAMESPACE}.${key}`, JSON.stringify(value));
      this.#fallback.delete(key);
    } catch {
      this.#fallback.set(key, value);
    }
  }
}

/**
 * Calls the listener when another tab changes the device's storage.
 * @param {string} key
 * @param {() => void} listener
 */
export function onDeviceChange(key, listener) {
  // An event without a key means that the storage was cleared.
  addEventListener(
    "storage",
    (event) => [null, `${NAMESPACE}.${key}`].includes(event.key) && listener(),
  );
}

/** This storage is shared by every tab, and kept between visits. */
export const deviceStorage = new JsonStorage(() => localStorage);

/** This storage is private to the tab, and survives a reload. */
export const tabStorage = new JsonStorage(() => sessionStorage);
