/** @import { Message, Offer } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
/** @import { CurrentPlayer } from "../account/current-player.js" */
/** @import { MatchTracker } from "../match/tracker.js" */
import { Emitter } from "../../lib/emitter.js";
import { t } from "../../lib/i18n.js";
import { tabChannel } from "../../lib/tabs.js";
import { toast } from "../../ui/notices.js";

/** @typedef {{ opened: Offer } | { cancelled: string }} Change */

/** The player's own open offers, public and private, and the commands that act on an offer. */
export class OwnOffers {
  /** @type {Offer[]} */
  list = [];
  /**
   * These offers are still open, but the player has asked to cancel them.
   * @type {Set<string>}
   */
  cancelling = new Set();
  /** @type {Emitter<void>} */
  changed = new Emitter();
  /**
   * Fires with an offer's id once the server has cancelled it, just before `changed`.
   * @type {Emitter<string>}
   */
  cancelled = new Emitter();
  /** The server answers only the tab that sent a command, which then tells the others. */
  #tellTabs = tabChannel("offers", (/** @type {Change} */ change) => this.#apply(change));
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
   * @param {Pick<Offer, "terms" | "private" | "to">} offer with `to`, it is a challenge
   * @param {AbortSignal} signal aborted if the player gives up on the offer
   * @returns {Promise<string>} the offer's id
   */
  async create(offer, signal) {
    const { terms, to } = offer;
    const made = await this.#socket.attempt(
      to
        ? { type: "challenge", player: to, terms }
        : { type: "offer", terms, private: offer.private },
      signal,
    );
    const id = made.offer ?? "";
    const { player } = this.#account;
    if (player) this.#share({ opened: { id, player, ...offer } });
    // They gave up just after it was sent.
    if (signal.aborted) await this.cancel(id);
    return id;
  }

  /**
   * Resolves once the server has cancelled the offer. Offline, that is when the network returns.
   * @param {string} id
   */
  async cancel(id) {
    this.cancelling.add(id);
    this.changed.emit();
    try {
      await this.#socket.send({ type: "cancel", offer: id });
      this.#share({ cancelled: id });
    } finally {
      this.cancelling.delete(id);
      this.changed.emit();
    }
  }

  /**
   * Accepts another player's offer. The match then arrives in a message of its own.
   * @param {string} id
   * @param {AbortSignal} signal aborted if the player gives up on the offer
   */
  async accept(id, signal) {
    await this.#socket.attempt({ type: "accept", offer: id }, signal);
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") this.#set(message.offers);
    if (message.type === "challenge_closed" && this.list.some(({ id }) => id === message.offer)) {
      this.#apply({ cancelled: message.offer });
      toast(t(message.declined ? "challenge.declined" : "challenge.expired"));
    }
  }

  /** @param {Change} change */
  #share(change) {
    this.#tellTabs(change);
    this.#apply(change);
  }

  /** @param {Change} change */
  #apply(change) {
    if ("cancelled" in change) {
      this.cancelled.emit(change.cancelled);
      this.#set(this.list.filter(({ id }) => id !== change.cancelled));
    } else if (!this.#matches.live && !this.list.some(({ id }) => id === change.opened.id)) {
      this.#set([...this.list, change.opened]);
    }
  }

  /** @param {Offer[]} list */
  #set(list) {
    this.list = list;
    this.changed.emit();
  }
}
