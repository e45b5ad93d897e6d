/** @import { Message, Player } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { Emitter } from "../../lib/emitter.js";
import { deviceStorage } from "../../lib/storage.js";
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

  /** Whether this is a guest who has finished a match on this device. */
  get isGuestWithHistory() {
    return !!this.player && !this.player.account && deviceStorage.get("played") === true;
  }

  /**
   * Notes that the player has something to lose with their token, and asks the browser not to clear
   * its storage. Firefox puts that question to the player, so it is not asked during a match.
   */
  noteHistory() {
    if (deviceStorage.get("played")) return;
    deviceStorage.set("played", true);
    navigator.storage?.persist?.().catch(() => {});
  }

  /** @param {string} name */
  async rename(name) {
    this.#set(await renameGuest(name));
    // The server reads a player's name only from `hello`, so we must connect again.
    await this.#socket.connect();
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type !== "welcome") return;
    if (!message.match && (message.last_match || message.player.account)) this.noteHistory();
    this.#set(message.player);
  }

  /** @param {Player} player */
  #set(player) {
    this.player = player;
    this.changed.emit();
  }
}
