/** @import { Level, Message, Terms } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
/** @import { MatchTracker } from "../match/tracker.js" */
import { Emitter } from "../../lib/emitter.js";
import { tabChannel } from "../../lib/tabs.js";
import { hasErrorCode } from "../../net/request-error.js";

/** The player's place in the quick-play queue, as the server has confirmed it. */
export class QuickPlayQueue {
  /**
   * These are the terms on which the player is waiting, or null if they are not in the queue.
   * @type {Terms | null}
   */
  terms = null;
  /** This is true while the player has asked to leave, and the server has not answered. */
  isLeaving = false;
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #socket;
  #matches;
  /**
   * This is the `seek` command that has not been answered yet.
   * @type {Promise<unknown> | null}
   */
  #joining = null;
  /** The server answers only the tab that sent a command, which then tells the others. */
  #tellTabs = tabChannel("queue", (/** @type {Terms | null} */ terms) => this.#set(terms));

  /**
   * @param {Socket} socket
   * @param {MatchTracker} matches
   */
  constructor(socket, matches) {
    this.#socket = socket;
    this.#matches = matches;
    matches.changed.on(() => matches.live?.isBetweenPeople && this.#set(null));
  }

  /** @param {Terms} terms */
  async join(terms) {
    if (this.#joining || this.isLeaving) return;
    try {
      await (this.#joining = this.#socket.attempt({ type: "seek", terms }));
      this.#share(terms);
    } catch (error) {
      // A resent `seek` is refused if its first try has already started a match.
      if (!hasErrorCode(error, "already_playing") || !this.#matches.live?.isBetweenPeople)
        throw error;
    } finally {
      this.#joining = null;
    }
  }

  /**
   * Starts a match against a bot. The player keeps any place in the queue, if the server allows it.
   * @param {Terms} terms
   * @param {Level} level
   * @param {AbortSignal} signal aborted if the player gives up on it
   */
  async practice(terms, level, signal) {
    const done = await this.#socket.attempt(
      { type: "practice", terms, level, keep_seek: true },
      signal,
    );
    if (!done.kept_seek) this.#share(null);
  }

  /** Resolves once the player has left the queue. Offline, that is when the network returns. */
  async leave() {
    if (this.isLeaving) return;
    this.isLeaving = true;
    this.changed.emit();
    try {
      // Otherwise a resent `seek` could arrive after the `unseek`.
      await this.#joining?.catch(() => {});
      await this.#socket.send({ type: "unseek" });
      this.#share(null);
    } finally {
      this.isLeaving = false;
      this.changed.emit();
    }
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type !== "welcome") return;
    this.terms = message.seek ?? null;
    this.changed.emit();
  }

  /** @param {Terms | null} terms */
  #share(terms) {
    this.#tellTabs(terms);
    this.#set(terms);
  }

  /** @param {Terms | null} terms */
  #set(terms) {
    // The match that a seek has found may arrive before the seek's answer.
    this.terms = this.#matches.live?.isBetweenPeople ? null : terms;
    this.changed.emit();
  }
}
