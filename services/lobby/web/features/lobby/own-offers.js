/** @import { Message, Offer, Terms } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
/** @import { CurrentPlayer } from "../account/current-player.js" */
/** @import { MatchTracker } from "../match/tracker.js" */
import { Emitter } from "../../lib/emitter.js";

/** The player's own open offers, public and private, and the commands that act on an offer. */
export class OwnOffers {
  /** @type {Offer[]} */
  list = [];
  /** @type {Emitter<void>} */
  changed = new Emitter();
  #socket;
  #account;
  #matches;

  /**
   * @param {Socket} socket
   * @param {CurrentPlayer} account
   * @param {MatchTracker} matches
   */
  constructor(socket, account, matches) {
    this.#socket = socket;
    this.#account = account;
    this.#matches = matches;
    // The server closes a player's offers when their match starts.
    matches.started.on(() => this.#set([]));
  }

  /**
   * @param {Terms} terms
   * @param {boolean} isPrivate
   * @returns {Promise<string>} the offer's id
   */
  async create(terms, isPrivate) {
    const id = (await this.#socket.send({ type: "offer", terms, private: isPrivate })).offer ?? "";
    const { player } = this.#account;
    if (player && !this.#matches.live && !this.list.some((offer) => offer.id === id)) {
      this.#set([...this.list, { id, player, terms, private: isPrivate }]);
    }
    return id;
  }

  /** @param {string} id */
  async cancel(id) {
    await this.#socket.send({ type: "cancel", offer: id });
    this.#set(this.list.filter((offer) => offer.id !== id));
  }

  /**
   * Accepts another player's offer. The match then arrives in a message of its own.
   * @param {string} id
   */
  async accept(id) {
    await this.#socket.send({ type: "accept", offer: id });
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") this.#set(message.offers);
  }

  /** @param {Offer[]} list */
  #set(list) {
    this.list = list;
    this.changed.emit();
  }
}
