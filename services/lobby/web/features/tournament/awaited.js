import { Emitter } from "../../lib/emitter.js";
import { tabStorage } from "../../lib/storage.js";

/** Remembers the tournament that may give the player a match at any moment, so other screens can link to it. */
export class AwaitedTournament {
  /** @type {string | null} */
  id = tabStorage.get("tournament");
  /** @type {Emitter<void>} */
  changed = new Emitter();

  /**
   * @param {string} id
   * @param {boolean} isAwaited
   */
  note(id, isAwaited) {
    if (isAwaited === (this.id === id)) return;
    this.id = isAwaited ? id : null;
    tabStorage.set("tournament", this.id);
    this.changed.emit();
  }
}
