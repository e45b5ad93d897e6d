/**
 * An event that listeners can subscribe to.
 * @template [T=void]
 */
export class Emitter {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /**
   * @param {(value: T) => void} listener
   * @param {AbortSignal} [signal] ends the subscription
   */
  on(listener, signal) {
    if (signal?.aborted) return;
    this.#listeners.add(listener);
    signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** @param {T} value */
  emit(value) {
    for (const listener of [...this.#listeners]) {
      // An earlier listener may have closed the screen that this one belongs to.
      if (this.#listeners.has(listener)) listener(value);
    }
  }
}
