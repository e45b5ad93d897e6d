/** JSON in web storage. Where the browser refuses it, values last as long as the page. */
class Shelf {
  /** @type {Map<string, unknown>} */
  #refused = new Map();
  #area;

  /** @param {() => Storage} area a function, because merely naming a blocked area throws */
  constructor(area) {
    this.#area = area;
  }

  /**
   * @param {string} key
   * @returns {any} null if nothing readable is there
   */
  get(key) {
    if (this.#refused.has(key)) return this.#refused.get(key);
    try {
      return JSON.parse(this.#area().getItem(`picas.${key}`) ?? "null");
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
      this.#area().setItem(`picas.${key}`, JSON.stringify(value));
      this.#refused.delete(key);
    } catch {
      this.#refused.set(key, value);
    }
  }
}

/** Shared by every tab, and kept between visits. */
export const device = new Shelf(() => localStorage);

/** Private to this tab, and kept across a reload. */
export const tab = new Shelf(() => sessionStorage);
