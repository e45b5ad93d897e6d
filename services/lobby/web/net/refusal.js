/** A request that failed, with the interface's error code, or `offline` if nothing answered. */
export class Refusal extends Error {
  /** @param {string} code */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export const refusedAs = (error, ...codes) =>
  error instanceof Refusal && codes.includes(error.code);
