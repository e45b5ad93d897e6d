/** @import { Level, Message, Offer, Player, Terms, View, Welcome } from "./net/protocol.js" */
/** @import { Socket } from "./net/socket.js" */
import { Match } from "./match/match.js";
import { renameGuest } from "./net/identity.js";
import { refusedAs } from "./net/refusal.js";
import { device } from "./storage.js";
import { Topic } from "./topic.js";

/** What the server has told this page: who we are, our offers, and the matches that we follow. */
export class Session {
  /** @type {Player | null} */
  player = null;
  /** @type {Offer[]} our own open offers, public and private */
  offers = [];
  /** @type {Terms | null} those on which we wait for quick play */
  seeking = null;
  /** @type {Match | null} the match that we are playing, whichever screen is open */
  live = null;
  /** @type {string | null} the ended match whose other player wants a rematch */
  rematchOffered = null;
  /** @type {string | null} the match of ours that began last */
  latest = null;
  /** @type {string | null} the ended match whose rival may be waiting to hear from us */
  lingering = null;

  /** @type {Topic<void>} any of the fields above changed */
  changed = new Topic();
  /** @type {Topic<void>} */
  welcomed = new Topic();
  /** @type {Topic<{ match: Match, fresh: boolean }>} `fresh` unless it began before we connected */
  seated = new Topic();
  /** @type {Topic<string>} the id of a match of ours that ended while we were not connected */
  missedEnd = new Topic();

  /** @type {Match | null} the match on screen */
  #shown = null;
  /** @type {Promise<unknown> | null} the last `seek` or `unseek`, until it is answered */
  #queueing = null;

  /** @param {Socket} socket */
  constructor(socket) {
    this.socket = socket;
    socket.hurried = device.get("live") !== null;
    socket.messages.on((message) => this.#receive(message));
  }

  /**
   * Follows the match on screen, ours or another's, in place of the one before.
   * @param {string} id
   */
  show(id) {
    if (this.#shown?.id !== id) this.hide();
    const known = this.#find(id);
    this.#shown = known ?? new Match(id, this);
    if (!known) this.#shown.refresh();
    return this.#shown;
  }

  /** No match is on screen any more. */
  hide() {
    if (this.#shown !== this.live) this.#shown?.unwatch();
    this.#shown = null;
  }

  /** Asks for fresh clocks: a page's own time stands still while its device sleeps. */
  refresh() {
    for (const match of new Set([this.live, this.#shown])) {
      if (match?.view?.phase !== "ended") match?.refresh();
    }
  }

  /**
   * @param {Terms} terms
   * @param {boolean} isPrivate
   * @returns {Promise<string>} the offer's id
   */
  async offer(terms, isPrivate) {
    const { offer: id = "" } = await this.socket.send({ type: "offer", terms, private: isPrivate });
    if (this.player && !this.live && !this.offers.some((offer) => offer.id === id)) {
      this.offers = [...this.offers, { id, player: this.player, terms, private: isPrivate }];
      this.changed.emit();
    }
    return id;
  }

  /** @param {string} id */
  async cancel(id) {
    await this.socket.send({ type: "cancel", offer: id });
    this.offers = this.offers.filter((offer) => offer.id !== id);
    this.changed.emit();
  }

  /**
   * The match itself arrives as a view, like the one that the offer's owner gets.
   * @param {string} id
   */
  async accept(id) {
    await this.socket.send({ type: "accept", offer: id });
  }

  /**
   * Joins the queue for quick play, or with null leaves it. The page shows the change at once.
   * @param {Terms | null} terms
   */
  async seek(terms) {
    this.#setSeeking(terms);
    // One at a time: a resent `seek` could otherwise land after the `unseek` that followed it.
    const send = () => this.socket.send(terms ? { type: "seek", terms } : { type: "unseek" });
    const sent = (this.#queueing = this.#queueing?.then(send, send) ?? send());
    try {
      await sent;
    } catch (error) {
      if (this.#queueing === sent) this.#setSeeking(null);
      // A seek that was sent again may find that its first try has seated us.
      if (!(terms && refusedAs(error, "already_playing"))) throw error;
    } finally {
      if (this.#queueing === sent) this.#queueing = null;
    }
  }

  /**
   * @param {Terms} terms
   * @param {Level} level
   */
  async practice(terms, level) {
    await this.socket.send({ type: "practice", terms, level });
  }

  /**
   * Turns down a rematch, and withdraws our own request for one.
   * @param {string} id
   */
  async decline(id) {
    if (this.rematchOffered === id) this.rematchOffered = null;
    this.changed.emit();
    await this.socket.send({ type: "decline", match: id });
  }

  /** We have left the last result behind, so its rival should not be kept waiting. */
  moveOn() {
    // If this fails, the rival only waits a little longer.
    if (this.lingering) this.decline(this.lingering).catch(() => {});
    this.lingering = null;
  }

  /** @param {string} name */
  async rename(name) {
    this.player = await renameGuest(name);
    this.changed.emit();
    // A socket keeps the name that it said hello with.
    await this.socket.connect();
  }

  /** @param {string} id */
  #find(id) {
    return [this.live, this.#shown].find((match) => match?.id === id);
  }

  /** @param {Message} message */
  #receive(message) {
    if (message.type === "welcome") {
      this.#welcome(message);
    } else if (message.type === "match") {
      this.#view(message.view);
    } else if (message.type === "rematch_offered") {
      this.rematchOffered = message.match;
      this.changed.emit();
    } else if (message.type === "rematch_declined") {
      if (this.rematchOffered === message.match) this.rematchOffered = null;
      this.changed.emit();
    } else if ("clocks_ms" in message) {
      this.#find(message.match)?.apply(message);
    }
  }

  /** @param {Welcome} welcome */
  #welcome({ player, offers, seek, match, last_match }) {
    // After a closed tab only the device remembers, and only a recent ending is still news.
    const remembered = device.get("live") === last_match ? last_match : null;
    const before = this.live?.id ?? remembered;
    this.player = player;
    this.offers = offers;
    this.latest = match ?? last_match;
    if (!this.#queueing) this.seeking = seek;
    this.rematchOffered = null;
    // The server sends our live match unasked; anything else must be watched again.
    if (this.#shown && this.#shown.id !== match) this.#shown.refresh();
    if (match === null) {
      if (before) this.missedEnd.emit(before);
      this.#setLive(null);
    } else if (match !== this.live?.id) {
      this.#seat(this.#find(match) ?? new Match(match, this), false);
    }
    this.changed.emit();
    this.welcomed.emit();
  }

  /** @param {View} view */
  #view(view) {
    const match = this.#find(view.id) ?? new Match(view.id, this);
    match.replace(view);
    if (view.you !== null && view.phase !== "ended" && match !== this.live) this.#seat(match, true);
  }

  /**
   * @param {Match} match
   * @param {boolean} fresh
   */
  #seat(match, fresh) {
    this.offers = [];
    this.latest = match.id;
    this.seeking = this.rematchOffered = this.lingering = null;
    this.#setLive(match);
    match.changed.on(() => {
      if (match === this.live && match.view?.phase === "ended") this.#setLive(null);
    });
    this.seated.emit({ match, fresh });
  }

  /** @param {Terms | null} terms */
  #setSeeking(terms) {
    this.seeking = terms;
    this.changed.emit();
  }

  /** @param {Match | null} match */
  #setLive(match) {
    this.live = match;
    this.socket.hurried = match !== null;
    device.set("live", match?.id ?? null);
    this.changed.emit();
  }
}
