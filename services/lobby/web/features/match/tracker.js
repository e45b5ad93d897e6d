/** @import { Message, View } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { Emitter } from "../../lib/emitter.js";
import { deviceStorage } from "../../lib/storage.js";
import { Match } from "./match.js";

/** Keeps up to two matches up to date: the one being played, and the one on screen. */
export class MatchTracker {
  /**
   * This is the match that the player is playing, whichever screen is open.
   * @type {Match | null}
   */
  live = null;
  /**
   * This is the id of the player's most recent match, live or ended.
   * @type {string | null}
   */
  latestId = null;

  /** @type {Emitter<void>} */
  changed = new Emitter();
  /**
   * Fires when the player gets a live match. `isNew` is false if it began before we connected.
   * @type {Emitter<{ match: Match, isNew: boolean }>}
   */
  started = new Emitter();
  /**
   * Fires with the id of the player's match if it ended while we were not connected.
   * @type {Emitter<string>}
   */
  endedWhileAway = new Emitter();
  /**
   * Fires when the player's live match has ended.
   * @type {Emitter<void>}
   */
  ended = new Emitter();

  #socket;
  /** @type {Match | null} */
  #shown = null;

  /** @param {Socket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.inMatch = deviceStorage.get("live") !== null;
  }

  /**
   * Starts watching the match on screen, and stops watching the previous one.
   * @param {string} id
   */
  show(id) {
    if (this.#shown?.id !== id) this.hide();
    const known = this.#find(id);
    this.#shown = known ?? new Match(id, this.#socket);
    if (!known) this.#shown.refresh();
    return this.#shown;
  }

  /** Call this when no match is on screen. */
  hide() {
    if (this.#shown !== this.live) this.#shown?.unwatch();
    this.#shown = null;
  }

  /** Asks for the current clocks, because a page's own time stops while its device sleeps. */
  refresh() {
    for (const match of new Set([this.live, this.#shown])) {
      if (match?.view?.phase !== "ended") match?.refresh();
    }
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "welcome") this.#onWelcome(message.match ?? null, message.last_match);
    else if (message.type === "match") this.#onView(message.view);
    else if ("clocks_ms" in message) this.#find(message.match)?.apply(message);
  }

  /** @param {string} id */
  #find(id) {
    return [this.live, this.#shown].find((match) => match?.id === id);
  }

  /**
   * @param {string | null} liveId
   * @param {string | null} lastId
   */
  #onWelcome(liveId, lastId) {
    // If the tab was closed during a match, only the device's storage knows of it. We show its
    // result only if it is still the player's last match.
    const storedId = deviceStorage.get("live") === lastId ? lastId : null;
    const previousId = this.live?.id ?? storedId;
    this.latestId = liveId ?? lastId;
    // The server sends the live match by itself. Any other match must be watched again.
    if (this.#shown && this.#shown.id !== liveId) this.#shown.refresh();
    if (liveId === null) {
      if (previousId) this.endedWhileAway.emit(previousId);
      this.#setLive(null);
    } else if (liveId !== this.live?.id) {
      this.#start(this.#find(liveId) ?? new Match(liveId, this.#socket), false);
    }
  }

  /** @param {View} view */
  #onView(view) {
    const match = this.#find(view.id) ?? new Match(view.id, this.#socket);
    match.replace(view);
    if (view.you !== null && view.phase !== "ended" && match !== this.live)
      this.#start(match, true);
  }

  /**
   * @param {Match} match
   * @param {boolean} isNew
   */
  #start(match, isNew) {
    this.latestId = match.id;
    this.#setLive(match);
    match.changed.on(() => {
      if (match === this.live && match.view?.phase === "ended") this.#setLive(null);
    });
    this.started.emit({ match, isNew });
  }

  /** @param {Match | null} match */
  #setLive(match) {
    const hasEnded = this.live !== null && match === null;
    this.live = match;
    this.#socket.inMatch = match !== null;
    deviceStorage.set("live", match?.id ?? null);
    this.changed.emit();
    if (hasEnded) this.ended.emit();
  }
}
