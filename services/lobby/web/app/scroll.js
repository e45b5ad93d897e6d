// Keeps the player's place on a screen, so that Back, Forward and a reload return to it.

import { leaving, remember, remembered } from "../lib/router.js";

/** Safari limits how often the history may be written, so we wait for a pause in scrolling. */
const SAVE_AFTER_MS = 200;
/** A screen's data has usually arrived by now. After that, a jump would only be a surprise. */
const RESTORE_FOR_MS = 5_000;

// The browser would restore the position before the screen has loaded its data.
history.scrollRestoration = "manual";

/**
 * Returns to where the player was on this screen, or to its top, and from then on notes where they
 * are.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function keepPlace(root, signal) {
  const { top = 0, link = null } = remembered("place") ?? {};
  let isRestoring = top > 0 || link !== null;
  let timer = 0;

  function restore() {
    scrollTo(0, top);
    if (document.activeElement !== root) return;
    const wasFollowed = (/** @type {HTMLAnchorElement} */ node) =>
      node.href === link && node.getBoundingClientRect().top >= 0;
    [...root.querySelectorAll("a")].find(wasFollowed)?.focus({ preventScroll: true });
  }

  function save() {
    const focused = document.activeElement;
    remember("place", {
      top: scrollY,
      link: focused instanceof HTMLAnchorElement ? focused.href : null,
    });
  }

  // The screen grows as its data arrives, so the place is restored again each time.
  const growth = new ResizeObserver(restore);
  function stopRestoring() {
    isRestoring = false;
    growth.disconnect();
  }
  if (isRestoring) growth.observe(root);
  scrollTo(0, top);
  setTimeout(stopRestoring, RESTORE_FOR_MS);
  for (const input of ["pointerdown", "wheel", "keydown"])
    addEventListener(input, stopRestoring, { signal });

  function saveSoon() {
    clearTimeout(timer);
    if (!isRestoring) timer = setTimeout(() => signal.aborted || save(), SAVE_AFTER_MS);
  }
  addEventListener("scroll", saveSoon, { signal });
  leaving.on(save, signal);
  signal.addEventListener("abort", stopRestoring);
}
