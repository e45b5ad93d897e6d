/** @import { Message, Terms } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
/** @import { MatchTracker } from "../match/tracker.js" */
import { Emitter } from "../../lib/emitter.js";
import { hasErrorCode } from "../../net/request-error.js";

/** The player's place in the quick-play queue. */
export class QuickPlayQueue {
  /**
   * These are the terms on which the player is waiting, or null if they are not in the queue.
   * @type {Terms | null}
   */
  terms = null;
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #socket;
  /**
   * This is the last `seek` or `unseek` command, until it is answered.
   * @type {Promise<unknown> | null}
   */
  #pending = null;

  /**
   * @param {Socket} socket
   * @param {MatchTracker} matches
   */
  constructor(socket, matches) {
    this.#socket = socket;
    matches.started.on(() => this.#set(null));
  }

  /**
   * Joins the queue, or leaves it if `terms` is null. The page shows the change at once.
   * @param {Terms | null} terms
   */
  async seek(terms) {
    this.#set(terms);
    // Commands are sent one at a time, or a resent `seek` could arrive after a later `unseek`.
    const send = () => this.#socket.send(terms ? { type: "seek", terms } : { type: "unseek" });
    const sent = (this.#pending = this.#pending?.then(send, send) ?? send());
    try {
      await sent;
    } catch (error) {
      if (this.#pending === sent) this.#set(null);
      // A resent `seek` is refused if its first attempt has already started a match.
      if (!(terms && hasErrorCode(error, "already_playing"))) throw error;
    } finally {
      if (this.#pending === sent) this.#pending = null;
    }
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome" && !this.#pending) this.#set(message.seek);
  }

  /** @param {Terms | null} terms */
  #set(terms) {
    this.terms = terms;
    this.changed.emit();
  }
}
