/** @import { Command, Failure, Message, Ok } from "./protocol.js" */
import { Topic } from "../topic.js";
import { getCrowd } from "./api.js";
import { keepToken, obtainToken, storedToken } from "./identity.js";
import { Refusal, refusedAs } from "./refusal.js";

const FIRST_BACKOFF_MS = 250;
/** A small part of the default grace period, so that waiting to retry never costs a match. */
const MAX_BACKOFF_MS = 2_000;
/** A server that has turned us away needs room, not more knocking. */
const TURNED_AWAY_MS = 10_000;
/** Fewer failed handshakes in a row than this are what any restart causes. */
const FAILURES_BEFORE_ASKING = 3;
/**
 * For the upgrade and the `welcome` together. It is short even before we know of a match, because
 * only the `welcome` says whether a clock of ours is running.
 */
const FIRST_CONNECT_TIMEOUT_MS = 3_000;
/** Enough for a slow network or store, and under half of the default grace period. */
const MAX_CONNECT_TIMEOUT_MS = 12_000;
/** A browser is not told of a dead socket: after this much quiet, ask. */
const QUIET_MS = 5_000;
const PONG_TIMEOUT_MS = 4_000;
const RESEND_MS = 500;
const CLOSE_DRAINING = 1012;
const CLOSE_FULL = 1013;
/** @type {Record<string, Socket["obstacle"]>} by the code with which `hello` is refused */
const OBSTACLES = { server_full: "full", rate_limited: "tabs", banned: "banned" };
/** Commands are numbered from 1, so the answer to a ping matches none of them. */
const PING_ID = 0;

/**
 * @typedef {object} Pending
 * @property {Command} command
 * @property {(ok: Ok) => void} resolve
 * @property {(error: Refusal) => void} reject
 */

/** The one connection to the server. It reconnects, and repeats a command until it is answered. */
export class Socket {
  /** @type {Topic<Message>} */
  messages = new Topic();
  /** @type {Topic<void>} */
  statusChanged = new Topic();
  /** @type {Topic<void>} the server has stopped taking this device's token */
  signedOut = new Topic();
  online = false;
  /** @type {"full" | "tabs" | "busy" | "banned" | "login" | null} why a server that can be reached won't have us */
  obstacle = null;
  /** A clock of ours may be running, so no pause may be long. */
  hurried = false;

  #url;
  /** The one that `hello` was said with. */
  #token = "";
  /** @type {WebSocket | null} */
  #wire = null;
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = PING_ID;
  #failures = 0;
  /** Doubles each time that it runs out, until a `welcome`. */
  #connectTimeoutMs = FIRST_CONNECT_TIMEOUT_MS;
  /** Counts attempts to connect, so that one which was overtaken can tell. */
  #attempt = 0;
  /** The only timer: the next retry, ping or giving up, whichever the state calls for. */
  #timer = 0;

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
  }

  /** Connects now, in place of any connection there is. */
  async connect() {
    this.#hangUp();
    const attempt = this.#attempt;
    try {
      const token = await obtainToken();
      if (attempt === this.#attempt) this.#open(token);
    } catch (error) {
      if (attempt !== this.#attempt) return;
      if (refusedAs(error, "unauthorized")) return this.#setObstacle("login");
      if (refusedAs(error, "banned")) return this.#setObstacle("banned");
      this.#setObstacle(refusedAs(error, "rate_limited") ? "busy" : null);
      this.#retry();
    }
  }

  /**
   * Stays disconnected for as long as some work takes.
   * @param {() => Promise<unknown>} work
   */
  async without(work) {
    this.#hangUp();
    await work().finally(() => this.connect());
  }

  /** After a sleep or a change of network: skips the backoff, or tests the connection. */
  wake() {
    if (this.online) this.#ping();
    else if (this.#wire?.readyState !== WebSocket.OPEN && this.#failures > 0) this.connect();
  }

  /**
   * Resolves once the server has stored the command, however many connections that takes.
   * @param {Command} command
   * @returns {Promise<Ok>} rejects with a `Refusal`
   */
  send(command) {
    return new Promise((resolve, reject) => {
      this.#pending.set(++this.#lastId, { command, resolve, reject });
      this.#transmit(this.#lastId);
    });
  }

  /** @param {string} token */
  #open(token) {
    const wire = new WebSocket(this.#url);
    let opened = false;
    this.#wire = wire;
    this.#token = token;
    this.#after(this.#connectTimeoutMs, () => this.#retryAfterTimeout());
    wire.onopen = () => {
      opened = true;
      wire.send(JSON.stringify({ type: "hello", token }));
    };
    wire.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    wire.onclose = ({ code }) => {
      if (code === CLOSE_DRAINING && this.online) return this.connect();
      if (code === CLOSE_FULL) this.#setObstacle("full");
      this.#retry();
      if (!opened && this.#failures >= FAILURES_BEFORE_ASKING) this.#diagnose();
    };
  }

  /** A page isn't told a handshake's status. If the API answers, it was refused rather than lost. */
  async #diagnose() {
    const reached = await getCrowd().catch(() => null);
    if (!this.online) this.#setObstacle(reached ? (this.obstacle ?? "busy") : null);
  }

  /** @param {Message | Ok | Failure} message */
  #receive(message) {
    if (message.type === "welcome") {
      this.#replaceToken(message.token);
      this.#failures = 0;
      this.#connectTimeoutMs = FIRST_CONNECT_TIMEOUT_MS;
      this.obstacle = null;
      this.#setOnline(true);
      for (const id of this.#pending.keys()) this.#transmit(id);
    }
    if (this.online) this.#after(QUIET_MS, () => this.#ping());

    if (message.type === "ok") this.#take(message.id)?.resolve(message);
    else if (message.type === "error") this.#fail(message);
    else this.messages.emit(message);
  }

  /**
   * Does nothing, and is false, if a tab has logged in or out since our `hello`.
   * @param {string | null} token
   */
  #replaceToken(token) {
    const isOurs = storedToken() === this.#token;
    if (isOurs) keepToken(token);
    return isOurs;
  }

  /** @param {Failure} failure */
  #fail({ id = PING_ID, code, retry_after_ms }) {
    if (!this.online) {
      // Only `hello` has been sent, so that is what failed.
      if (code === "unauthorized" && this.#replaceToken(null)) this.signedOut.emit();
      this.#setObstacle(OBSTACLES[code] ?? null);
      this.#retry();
    } else if (code === "unavailable" || code === "rate_limited") {
      setTimeout(() => this.#transmit(id), retry_after_ms ?? RESEND_MS);
    } else {
      this.#take(id)?.reject(new Refusal(code, retry_after_ms));
    }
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
    if (pending) this.#write({ ...pending.command, id });
  }

  /** @param {Command & { id: number }} frame */
  #write(frame) {
    if (this.online && this.#wire?.readyState === WebSocket.OPEN) {
      this.#wire.send(JSON.stringify(frame));
    }
  }

  #ping() {
    this.#write({ type: "ping", id: PING_ID });
    this.#after(PONG_TIMEOUT_MS, () => this.#retry());
  }

  #retry() {
    const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.#failures);
    this.#reconnectWithin(this.obstacle && !this.hurried ? TURNED_AWAY_MS : backoff);
  }

  /** A try that timed out has already waited, so the next one follows soon and gets longer. */
  #retryAfterTimeout() {
    this.#connectTimeoutMs = Math.min(MAX_CONNECT_TIMEOUT_MS, this.#connectTimeoutMs * 2);
    this.#reconnectWithin(FIRST_BACKOFF_MS);
  }

  /** @param {number} ceiling the longest pause, in milliseconds */
  #reconnectWithin(ceiling) {
    this.#hangUp();
    this.#failures++;
    // Jitter keeps a dead node's players from all coming back in the same instant.
    this.#after(ceiling * (0.5 + Math.random() / 2), () => this.connect());
  }

  #hangUp() {
    this.#attempt++;
    clearTimeout(this.#timer);
    if (this.#wire) {
      this.#wire.onopen = this.#wire.onmessage = this.#wire.onclose = null;
      this.#wire.close();
      this.#wire = null;
    }
    this.#setOnline(false);
  }

  /** @param {boolean} online */
  #setOnline(online) {
    if (online === this.online) return;
    this.online = online;
    this.statusChanged.emit();
  }

  /** @param {Socket["obstacle"]} obstacle */
  #setObstacle(obstacle) {
    if (obstacle === this.obstacle) return;
    this.obstacle = obstacle;
    this.statusChanged.emit();
  }

  /**
   * @param {number} ms
   * @param {() => void} action
   */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
