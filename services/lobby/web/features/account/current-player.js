/** @import { Message, Player } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { Emitter } from "../../lib/emitter.js";
import { renameGuest } from "../../net/identity.js";

/** The guest or account that this page is connected as. */
export class CurrentPlayer {
  /**
   * This is null until the first `welcome`.
   * @type {Player | null}
   */
  player = null;
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #socket;

  /** @param {Socket} socket */
  constructor(socket) {
    this.#socket = socket;
  }

  /** @param {string} name */
  async rename(name) {
    this.#set(await renameGuest(name));
    // The server reads a player's name only from `hello`, so we must connect again.
    await this.#socket.connect();
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") this.#set(message.player);
  }

  /** @param {Player} player */
  #set(player) {
    this.player = player;
    this.changed.emit();
  }
}
