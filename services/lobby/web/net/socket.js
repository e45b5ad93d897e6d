/** @import { Message, Request } from "./protocol.js" */
import { Emitter } from "../lib/emitter.js";
import { getActivity } from "./api.js";
import { obtainToken, storeToken, storedToken } from "./identity.js";
import { RequestError, hasErrorCode } from "./request-error.js";

const FIRST_BACKOFF_MS = 250;
/** This is far below the default grace period, so that waiting to retry never loses a match. */
const MAX_BACKOFF_MS = 2_000;
/** After a server has refused the connection, we wait longer so as not to add to its load. */
const BLOCKED_BACKOFF_MS = 10_000;
/**
 * An ordinary restart causes a few failed handshakes, so we look for the cause only after this
 * many.
 */
const FAILURES_BEFORE_DIAGNOSIS = 3;
/**
 * This covers both the upgrade and the `welcome`. It is short even if we know of no match, because
 * only the `welcome` says whether the player's clock is running.
 */
const FIRST_CONNECT_TIMEOUT_MS = 3_000;
/** This is enough for a slow network or store, and is under half of the default grace period. */
const MAX_CONNECT_TIMEOUT_MS = 12_000;
/**
 * A browser does not report a dead connection, so we send a ping after this long without a message.
 */
const PING_AFTER_MS = 5_000;
const PONG_TIMEOUT_MS = 4_000;
const RESEND_MS = 500;
const CLOSE_DRAINING = 1012;
const CLOSE_FULL = 1013;
/**
 * Maps the error code with which the server refuses `hello` to the reason that is shown.
 * @type {Record<string, Socket["blockedBy"]>}
 */
const BLOCKED_BY = { server_full: "full", rate_limited: "tabs", banned: "banned" };
/** Commands are numbered from 1, so the answer to a ping matches none of them. */
const PING_ID = 0;

/** @typedef {Extract<Message, { type: "ok" }>} Ok */
/** @typedef {Extract<Message, { type: "error" }>} ErrorMessage */

/**
 * @typedef {object} Pending
 * @property {Request} command
 * @property {(ok: Ok) => void} resolve
 * @property {(error: RequestError) => void} reject
 */

/**
 * The page's connection to the server. It reconnects, and resends each command until it is
 * answered.
 */
export class Socket {
  /** @type {Emitter<Message>} */
  messages = new Emitter();
  /** @type {Emitter<void>} */
  statusChanged = new Emitter();
  /**
   * Fires when the server no longer accepts this device's token.
   * @type {Emitter<void>}
   */
  signedOut = new Emitter();
  online = false;
  /**
   * This says why a reachable server is refusing the connection.
   * @type {"full" | "tabs" | "busy" | "banned" | "login" | null}
   */
  blockedBy = null;
  /**
   * While the player is in a match their clock may be running, so retries are never delayed for
   * long.
   */
  inMatch = false;

  #url;
  /** This is the token that was sent in `hello`. */
  #token = "";
  /** @type {WebSocket | null} */
  #webSocket = null;
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = PING_ID;
  #failures = 0;
  /** The timeout doubles each time that it expires, and is reset by a `welcome`. */
  #connectTimeoutMs = FIRST_CONNECT_TIMEOUT_MS;
  /** Counts connection attempts, so that an attempt can tell that a newer one has replaced it. */
  #attempt = 0;
  /** One timer serves for the next retry, ping or timeout, as only one is pending at a time. */
  #timer = 0;

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
  }

  /** Connects now, and closes any existing connection. */
  async connect() {
    this.#disconnect();
    const attempt = this.#attempt;
    try {
      const token = await obtainToken();
      if (attempt === this.#attempt) this.#open(token);
    } catch (error) {
      if (attempt !== this.#attempt) return;
      if (hasErrorCode(error, "unauthorized")) return this.#setBlockedBy("login");
      if (hasErrorCode(error, "banned")) return this.#setBlockedBy("banned");
      this.#setBlockedBy(hasErrorCode(error, "rate_limited") ? "busy" : null);
      this.#retry();
    }
  }

  /**
   * Disconnects, runs the work, and then connects again.
   * @param {() => Promise<unknown>} work
   */
  async whileDisconnected(work) {
    this.#disconnect();
    await work().finally(() => this.connect());
  }

  /**
   * Call this after a sleep or a change of network. It pings if connected, and otherwise retries at
   * once.
   */
  wake() {
    if (this.online) this.#ping();
    else if (this.#webSocket?.readyState !== WebSocket.OPEN && this.#failures > 0) this.connect();
  }

  /**
   * Resolves once the server has stored the command, however many connections that takes.
   * @param {Request} command
   * @returns {Promise<Ok>} rejects with a `RequestError`
   */
  send(command) {
    return new Promise((resolve, reject) => {
      this.#pending.set(++this.#lastId, { command, resolve, reject });
      this.#transmit(this.#lastId);
    });
  }

  /** @param {string} token */
  #open(token) {
    const webSocket = new WebSocket(this.#url);
    let opened = false;
    this.#webSocket = webSocket;
    this.#token = token;
    this.#setTimer(this.#connectTimeoutMs, () => this.#retryAfterTimeout());
    webSocket.onopen = () => {
      opened = true;
      webSocket.send(JSON.stringify({ type: "hello", token }));
    };
    webSocket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    webSocket.onclose = ({ code }) => {
      if (code === CLOSE_DRAINING && this.online) return this.connect();
      if (code === CLOSE_FULL) this.#setBlockedBy("full");
      this.#retry();
      if (!opened && this.#failures >= FAILURES_BEFORE_DIAGNOSIS) this.#diagnose();
    };
  }

  /**
   * A browser hides a failed handshake's status. If the API responds, the server is up and refused
   * us.
   */
  async #diagnose() {
    const reached = await getActivity().catch(() => null);
    if (!this.online) this.#setBlockedBy(reached ? (this.blockedBy ?? "busy") : null);
  }

  /** @param {Message} message */
  #receive(message) {
    if (message.type === "welcome") {
      this.#replaceToken(message.token);
      this.#failures = 0;
      this.#connectTimeoutMs = FIRST_CONNECT_TIMEOUT_MS;
      this.blockedBy = null;
      this.#setOnline(true);
      for (const id of this.#pending.keys()) this.#transmit(id);
    }
    if (this.online) this.#setTimer(PING_AFTER_MS, () => this.#ping());

    if (message.type === "ok") this.#takePending(message.id)?.resolve(message);
    else if (message.type === "error") this.#fail(message);
    else this.messages.emit(message);
  }

  /**
   * Replaces the stored token and returns true, unless another tab has logged in or out since our
   * `hello`.
   * @param {string | null} token
   */
  #replaceToken(token) {
    const isOurs = storedToken() === this.#token;
    if (isOurs) storeToken(token);
    return isOurs;
  }

  /** @param {ErrorMessage} failure */
  #fail({ id = PING_ID, code, retry_after_ms }) {
    if (!this.online) {
      // Only `hello` has been sent, so that is what failed.
      if (code === "unauthorized" && this.#replaceToken(null)) this.signedOut.emit();
      this.#setBlockedBy(BLOCKED_BY[code] ?? null);
      this.#retry();
    } else if (code === "unavailable" || code === "rate_limited") {
      setTimeout(() => this.#transmit(id), retry_after_ms ?? RESEND_MS);
    } else {
      this.#takePending(id)?.reject(new RequestError(code, retry_after_ms));
    }
  }

  /** @param {number} id */
  #takePending(id) {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }

  /** @param {number} id */
  #transmit(id) {
    const pending = this.#pending.get(id);
    if (pending) this.#write({ ...pending.command, id });
  }

  /** @param {Request} frame */
  #write(frame) {
    if (this.online && this.#webSocket?.readyState === WebSocket.OPEN) {
      this.#webSocket.send(JSON.stringify(frame));
    }
  }

  #ping() {
    this.#write({ type: "ping", id: PING_ID });
    this.#setTimer(PONG_TIMEOUT_MS, () => this.#retry());
  }

  #retry() {
    const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.#failures);
    this.#reconnectWithin(this.blockedBy && !this.inMatch ? BLOCKED_BACKOFF_MS : backoff);
  }

  /**
   * An attempt that timed out has already waited, so the next starts soon and has a longer timeout.
   */
  #retryAfterTimeout() {
    this.#connectTimeoutMs = Math.min(MAX_CONNECT_TIMEOUT_MS, this.#connectTimeoutMs * 2);
    this.#reconnectWithin(FIRST_BACKOFF_MS);
  }

  /** @param {number} maxDelayMs the longest pause, in milliseconds */
  #reconnectWithin(maxDelayMs) {
    this.#disconnect();
    this.#failures++;
    // Jitter stops all the players of a failed node from reconnecting at the same moment.
    this.#setTimer(maxDelayMs * (0.5 + Math.random() / 2), () => this.connect());
  }

  #disconnect() {
    this.#attempt++;
    clearTimeout(this.#timer);
    if (this.#webSocket) {
      this.#webSocket.onopen = this.#webSocket.onmessage = this.#webSocket.onclose = null;
      this.#webSocket.close();
      this.#webSocket = null;
    }
    this.#setOnline(false);
  }

  /** @param {boolean} online */
  #setOnline(online) {
    if (online === this.online) return;
    this.online = online;
    this.statusChanged.emit();
  }

  /** @param {Socket["blockedBy"]} blockedBy */
  #setBlockedBy(blockedBy) {
    if (blockedBy === this.blockedBy) return;
    this.blockedBy = blockedBy;
    this.statusChanged.emit();
  }

  /**
   * @param {number} ms
   * @param {() => void} action
   */
  #setTimer(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
