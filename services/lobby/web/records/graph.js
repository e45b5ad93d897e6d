/** @import { Point } from "../net/records.js" */
import { el } from "../dom.js";
import { points } from "../match/rating.js";
import { day, t } from "../text.js";

const SVG = "http://www.w3.org/2000/svg";

/** The scale's ends are multiples of this, so that they are round and a steady rating looks steady. */
const GRAIN = 50;

/**
 * A rating after each match, from where it stood before the first if that is in view.
 * @param {Point[]} history oldest first, and not empty
 * @param {number} games how many there have been in all
 */
export function graph(history, games) {
  const ratings = [...(games === history.length ? [1500] : []), ...history.map((it) => it.rating)];
  const low = Math.floor(Math.min(...ratings) / GRAIN) * GRAIN;
  const high = Math.max(low + GRAIN, Math.ceil(Math.max(...ratings) / GRAIN) * GRAIN);
  const line = ratings
    .map(
      (rating, at) =>
        `${(100 * at) / (ratings.length - 1)},${(100 * (high - rating)) / (high - low)}`,
    )
    .join(" ");
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 100 100");
  svg.setAttribute("preserveAspectRatio", "none");
  for (const [shape, corners] of [
    ["polygon", `0,100 ${line} 100,100`],
    ["polyline", line],
  ]) {
    svg.appendChild(document.createElementNS(SVG, shape)).setAttribute("points", corners);
  }
  const label = t("profile.graph", {
    from: points(ratings[0]),
    to: points(ratings[ratings.length - 1]),
    best: points(Math.max(...ratings)),
  });
  /** @type {(name: string, ...ends: string[]) => HTMLElement} */
  const axis = (name, ...ends) =>
    el("div", { class: name }, ...ends.map((end) => el("span", {}, end)));
  return el(
    "div",
    { class: "graph", role: "img", "aria-label": label },
    axis("scale", points(high), points(low)),
    svg,
    axis("dates", ...new Set([history[0], history[history.length - 1]].map((it) => day(it.at_ms)))),
  );
}
