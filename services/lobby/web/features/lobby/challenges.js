/** @import { Message, Offer } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { Emitter } from "../../lib/emitter.js";

/** The open challenges to the player, oldest first. */
export class Challenges {
  /** @type {Offer[]} */
  list = [];
  /** @type {Emitter<void>} */
  changed = new Emitter();
  /**
   * Fires once for each challenge, though the server sends it again on every connection.
   * @type {Emitter<Offer>}
   */
  arrived = new Emitter();
  /** @type {Set<string>} */
  #seen = new Set();
  #socket;

  /** @param {Socket} socket */
  constructor(socket) {
    this.#socket = socket;
  }

  /** @param {string} id */
  async decline(id) {
    await this.#socket.send({ type: "decline_challenge", offer: id });
    this.remove(id);
  }

  /** @param {string} id */
  remove(id) {
    this.#set(this.list.filter((offer) => offer.id !== id));
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") this.#set([]);
    if (message.type === "challenge_closed") this.remove(message.offer);
    if (message.type !== "challenged") return;
    const { offer } = message;
    this.#set([...this.list, offer]);
    if (this.#seen.has(offer.id)) return;
    this.#seen.add(offer.id);
    setTimeout(() => this.remove(offer.id), offer.expires_in_ms ?? 0);
    this.arrived.emit(offer);
  }

  /** @param {Offer[]} list */
  #set(list) {
    this.list = list;
    this.changed.emit();
  }
}
