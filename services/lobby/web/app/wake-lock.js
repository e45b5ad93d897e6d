// Keeps the screen on during a match. A phone that locks its screen drops the socket.

/** @import { App } from "./state.js" */

/** @param {App} app */
export function keepAwakeInMatches(app) {
  /** @type {Promise<WakeLockSentinel | null> | null} */
  let lock = null;

  // The browser releases the lock when the page is hidden, so it is taken again on each return.
  function update() {
    const isWanted = app.matches.live !== null && !document.hidden;
    if (isWanted === (lock !== null)) return;
    lock?.then((held) => held?.release());
    // The match goes on without the lock if the browser has none, or refuses it to save power.
    lock =
      isWanted && navigator.wakeLock
        ? navigator.wakeLock.request("screen").catch(() => null)
        : null;
  }

  app.matches.changed.on(update);
  document.addEventListener("visibilitychange", () => {
    lock?.then((held) => held?.release());
    lock = null;
    update();
  });
}
