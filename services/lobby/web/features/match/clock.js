import { el, setAttribute } from "../../ui/dom.js";

/** Below this time, a clock shows tenths of a second and turns red. */
const LOW_MS = 10_000;

/**
 * Formats a time for a clock. It rounds down, so that a clock never shows time that the player
 * lacks.
 * @param {number} ms
 */
export function formatClock(ms) {
  const seconds = Math.floor(ms / 1000);
  const face = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return ms < LOW_MS ? `${face}.${Math.floor(ms / 100) % 10}` : face;
}

/**
 * Builds a player's clock, as digits and as a bar that shrinks.
 * @param {string} label
 * @param {number} budgetMs
 */
export function clock(label, budgetMs) {
  const face = el("span", { class: "clock", role: "timer", "aria-label": label });
  const bar = el("span", { class: "time-bar" });
  return {
    face,
    bar,
    /** @param {number} ms */
    show(ms) {
      const text = formatClock(ms);
      if (text === face.textContent) return;
      face.textContent = text;
      setAttribute(face, "data-low", ms < LOW_MS);
      bar.style.scale = `${Math.min(1, ms / budgetMs)} 1`;
    },
  };
}
