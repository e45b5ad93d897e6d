/** A request that failed, with the interface's error code, or `offline` if nothing answered. */
export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {number} [waitMs] how long it will be refused for
   */
  constructor(code, waitMs = 0) {
    super(code);
    this.code = code;
    this.waitMs = waitMs;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export const refusedAs = (error, ...codes) =>
  error instanceof Refusal && codes.includes(error.code);
