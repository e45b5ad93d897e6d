/** A failed request. Its code is the server's error code, or `offline` if there was no response. */
export class RequestError extends Error {
  /**
   * @param {string} code
   * @param {number} [retryAfterMs] how long to wait before trying again
   */
  constructor(code, retryAfterMs = 0) {
    super(code);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export const hasErrorCode = (error, ...codes) =>
  error instanceof RequestError && codes.includes(error.code);
