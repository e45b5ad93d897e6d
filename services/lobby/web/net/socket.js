/** @import { Message, Request } from "./protocol.js" */
import { Emitter } from "../lib/emitter.js";
import { getActivity } from "./api.js";
import { checkRefusedToken, obtainToken, renewToken } from "./identity.js";
import { Outbox } from "./outbox.js";
import { hasErrorCode } from "./request-error.js";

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
const CLOSE_DRAINING = 1012;
const CLOSE_FULL = 1013;
/**
 * Maps the error code with which the server refuses `hello` to the reason that is shown.
 * @type {Record<string, Socket["blockedBy"]>}
 */
const BLOCKED_BY = { server_full: "full", rate_limited: "tabs", banned: "banned" };
/** Commands are numbered from 1, so the answer to a ping matches none of them. */
const PING_ID = 0;

/** The page's connection to the server. It reconnects by itself. */
export class Socket {
  /** @type {Emitter<Message>} */
  messages = new Emitter();
  /** @type {Emitter<void>} */
  statusChanged = new Emitter();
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
  #outbox = new Outbox((frame) => this.#write(frame));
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

  /** Whether the player can't play until they log in, or their ban is lifted. */
  get isShutOut() {
    return this.blockedBy === "login" || this.blockedBy === "banned";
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
   * Sends a command that is still wanted however late it arrives, such as a guess or a cancellation.
   * It resolves once the server has stored the command, however many connections that takes.
   * @param {Request} command
   */
  send(command) {
    return this.#outbox.send(command);
  }

  /**
   * Sends a command that would be a surprise if it arrived late, such as an offer or a resignation.
   * It rejects with `not_sent` if the connection is down, and is then never sent.
   * @param {Request} command
   * @param {AbortSignal} [signal] says that the player no longer wants it
   */
  attempt(command, signal) {
    // The fault may be over while the next retry is still seconds away, so we try now.
    if (!this.online && !this.isShutOut) this.wake();
    return this.#outbox.attempt(command, !this.isShutOut, signal);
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
      renewToken(this.#token, message.token);
      this.#failures = 0;
      this.#connectTimeoutMs = FIRST_CONNECT_TIMEOUT_MS;
      this.blockedBy = null;
      this.#setOnline(true);
      this.#outbox.resendAll();
    }
    if (this.online) this.#setTimer(PING_AFTER_MS, () => this.#ping());

    // Before the `welcome`, only `hello` has been sent, so that is what failed.
    if (message.type === "error" && !this.online) this.#onHelloRefused(message.code);
    else if (message.type === "ok" || message.type === "error") this.#outbox.answer(message);
    else this.messages.emit(message);
  }

  /** @param {string} code */
  async #onHelloRefused(code) {
    this.#disconnect();
    const attempt = this.#attempt;
    const needsAccount = code === "unauthorized" && (await checkRefusedToken(this.#token));
    if (attempt !== this.#attempt) return;
    this.#setBlockedBy(needsAccount ? "login" : (BLOCKED_BY[code] ?? null));
    this.#retry();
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
    this.#outbox.giveUpAttempts();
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
    // A fault of the network must not take away a form that the player is filling in.
    const isPassing = blockedBy !== "login" && blockedBy !== "banned";
    if (blockedBy === this.blockedBy || (this.isShutOut && isPassing)) return;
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
