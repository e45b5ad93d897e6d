/** @import { Message } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
/** @import { MatchTracker } from "./tracker.js" */
import { Emitter } from "../../lib/emitter.js";

/** What must be remembered about a rematch while the player is on another screen. */
export class RematchState {
  /**
   * This is the id of the ended match whose rival has asked for a rematch.
   * @type {string | null}
   */
  offeredId = null;
  /**
   * This is the id of the ended match whose rival may be waiting for the player to decide.
   * @type {string | null}
   */
  undecidedId = null;
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #socket;

  /**
   * @param {Socket} socket
   * @param {MatchTracker} matches
   */
  constructor(socket, matches) {
    this.#socket = socket;
    matches.started.on(() => {
      this.undecidedId = null;
      this.#setOffered(null);
    });
  }

  /**
   * Declines a rematch, and withdraws the player's own request for one.
   * @param {string} id
   */
  async decline(id) {
    await this.#socket.send({ type: "decline", match: id });
    if (this.offeredId === id) this.#setOffered(null);
  }

  /** Call this when the player leaves a result, so that their rival is not kept waiting. */
  declineUndecided() {
    // If this fails, the rival only waits a little longer.
    if (this.undecidedId) this.decline(this.undecidedId).catch(() => {});
    // The link to their request would otherwise show for a moment on the next screen.
    if (this.undecidedId === this.offeredId) this.offeredId = null;
    this.undecidedId = null;
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") {
      this.#setOffered(null);
    } else if (message.type === "rematch_offered") {
      this.#setOffered(message.match);
    } else if (message.type === "rematch_declined" && message.match === this.offeredId) {
      this.#setOffered(null);
    }
  }

  /** @param {string | null} id */
  #setOffered(id) {
    this.offeredId = id;
    this.changed.emit();
  }
}
