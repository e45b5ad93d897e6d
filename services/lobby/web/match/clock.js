import { el, setAttribute } from "../dom.js";

/** Under this, a clock shows tenths and turns red. */
const LOW_MS = 10_000;

/**
 * Rounds down, so a clock never shows time that the player doesn't have.
 * @param {number} ms
 */
export function clockFace(ms) {
  const seconds = Math.floor(ms / 1000);
  const face = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return ms < LOW_MS ? `${face}.${Math.floor(ms / 100) % 10}` : face;
}

/**
 * A player's time, as digits and as a fuse that burns down.
 * @param {string} label
 * @param {number} budgetMs
 */
export function clock(label, budgetMs) {
  const face = el("span", { class: "clock", role: "timer", "aria-label": label });
  const fuse = el("span", { class: "fuse" });
  return {
    face,
    fuse,
    /** @param {number} ms */
    show(ms) {
      const text = clockFace(ms);
      if (text === face.textContent) return;
      face.textContent = text;
      setAttribute(face, "data-low", ms < LOW_MS);
      fuse.style.scale = `${Math.min(1, ms / budgetMs)} 1`;
    },
  };
}
