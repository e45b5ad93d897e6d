// Keeps the screen on during a match, and while the player waits for one on a tournament's page. A phone
// that locks its screen drops the socket.

/** @import { App } from "./state.js" */
import { currentRoute, navigated } from "../lib/router.js";

/** @param {App} app */
export function keepAwakeInMatches(app) {
  /** @type {Promise<WakeLockSentinel | null> | null} */
  let lock = null;

  // The browser releases the lock when the page is hidden, so it is taken again on each return.
  function update() {
    const { name, params } = currentRoute();
    const isWaiting = name === "projector" || params.tournament === app.tournament.id;
    const isWanted = (app.matches.live !== null || isWaiting) && !document.hidden;
    if (isWanted === (lock !== null)) return;
    lock?.then((held) => held?.release());
    // The match goes on without the lock if the browser has none, or refuses it to save power.
    lock =
      isWanted && navigator.wakeLock
        ? navigator.wakeLock.request("screen").catch(() => null)
        : null;
  }

  for (const event of [app.matches.changed, app.tournament.changed, navigated]) event.on(update);
  document.addEventListener("visibilitychange", () => {
    lock?.then((held) => held?.release());
    lock = null;
    update();
  });
}
