/** @import { Message, Request } from "./protocol.js" */
import { RequestError } from "./request-error.js";

/** @typedef {Extract<Message, { type: "ok" }>} Ok */

/**
 * @typedef {object} Pending
 * @property {Request} command
 * @property {(ok: Ok) => void} resolve
 * @property {(error: RequestError) => void} reject
 * @property {string} [giveUpWith] the error code of an attempt, which is not sent after a failure
 * @property {AbortSignal} [signal] says that the player no longer wants it
 */

const RESEND_MS = 500;
/** How long an attempt waits for proof that the connection works. */
const PROBE_TIMEOUT_MS = 5_000;
/** A device that says it is offline can still reach a server on itself, which answers at once. */
const OFFLINE_PROBE_TIMEOUT_MS = 300;
/** How long an attempt waits for its answer once it has been sent. */
const ANSWER_TIMEOUT_MS = 10_000;

/** The commands that wait for an answer. They are numbered from 1. */
export class Outbox {
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = 0;
  #write;

  /** @param {(frame: Request) => void} write sends a frame, or drops it if the socket is down */
  constructor(write) {
    this.#write = write;
  }

  /**
   * @param {Request} command
   * @param {{ ms: number, code: string, signal?: AbortSignal }} [limit] when to give up, and the error to reject with
   * @returns {Promise<Ok>} rejects with a `RequestError`
   */
  send(command, limit) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.#pending.set(id, {
        command,
        resolve,
        reject,
        giveUpWith: limit?.code,
        signal: limit?.signal,
      });
      if (limit) setTimeout(() => this.#giveUp(id), limit.ms);
      this.#transmit(id);
    });
  }

  /**
   * @param {Request} command
   * @param {boolean} mayBeConnected false if the server is known to refuse the connection
   * @param {AbortSignal} [signal]
   */
  async attempt(command, mayBeConnected, signal) {
    if (!mayBeConnected) throw new RequestError("not_sent");
    // A frame can't be taken back once it is written. On a connection that has died unnoticed, the
    // device would deliver it whenever the network returned, so a ping goes first.
    const ms = navigator.onLine ? PROBE_TIMEOUT_MS : OFFLINE_PROBE_TIMEOUT_MS;
    await this.send({ type: "ping" }, { ms, code: "not_sent" });
    return this.send(command, { ms: ANSWER_TIMEOUT_MS, code: "unconfirmed", signal });
  }

  /** @param {Extract<Message, { type: "ok" | "error" }>} answer */
  answer(answer) {
    const id = answer.id ?? 0;
    if (answer.type === "ok") this.#take(id)?.resolve(answer);
    else if (answer.code === "unavailable" || answer.code === "rate_limited")
      setTimeout(() => this.#transmit(id), answer.retry_after_ms ?? RESEND_MS);
    else this.#take(id)?.reject(new RequestError(answer.code, answer.retry_after_ms ?? 0));
  }

  resendAll() {
    for (const id of this.#pending.keys()) this.#transmit(id);
  }

  /** Call this when the connection has failed. */
  giveUpAttempts() {
    for (const id of this.#pending.keys()) this.#giveUp(id);
  }

  /** @param {number} id */
  #giveUp(id) {
    const code = this.#pending.get(id)?.giveUpWith;
    if (code) this.#take(id)?.reject(new RequestError(code));
  }

  /** @param {number} id */
  #take(id) {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }

  /** @param {number} id */
  #transmit(id) {
    const pending = this.#pending.get(id);
    if (pending?.signal?.aborted) this.#take(id)?.reject(new RequestError("abandoned"));
    else if (pending) this.#write({ ...pending.command, id });
  }
}
