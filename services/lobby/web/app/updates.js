// Installs the service worker, and takes up a new release between matches.

/** @import { App } from "./state.js" */
import { BASE_PATH } from "../lib/config.js";
import { currentRoute, navigated } from "../lib/router.js";

const WORKER_URL = `${BASE_PATH}/worker.js`;

/** @param {App} app */
export function keepUpToDate(app) {
  // A frame belongs to its host's site, and a page on plain HTTP has no service worker.
  if (window !== top || !navigator.serviceWorker) return;
  const workers = navigator.serviceWorker;
  /** @type {ServiceWorkerRegistration | undefined} */
  let registration;
  let [isControlled, isOutdated, isTouched] = [!!workers.controller, false, false];

  /** A page that the player has used is loaded again only as they return to the lobby. */
  function takeUp(isReturning = false) {
    const isFree = app.socket.online && !app.matches.live && (!isTouched || isReturning);
    if (isOutdated && isFree) location.reload();
  }

  /** A deploy closes the socket, so each new connection is a good time to look for a release. */
  async function check() {
    try {
      takeUp();
      registration ??= await workers.register(WORKER_URL);
      if (registration.active) await registration.update();
    } catch {
      // After a rollback to a release that has no worker, ours would go on serving its own page.
      const response = await fetch(WORKER_URL).catch(() => null);
      if (response?.status === 404) isOutdated = (await registration?.unregister()) ?? false;
    }
  }

  workers.addEventListener("controllerchange", () => {
    [isOutdated, isControlled] = [isControlled, true];
    takeUp();
  });
  for (const input of ["pointerdown", "keydown"])
    addEventListener(input, () => (isTouched = true), { capture: true });
  navigated.on(() => takeUp(currentRoute().name === "lobby"));
  app.welcomed.on(check);
}
