/** @import { RatingPoint } from "../../net/http.js" */
import { formatDate, t } from "../../lib/i18n.js";
import { el } from "../../ui/dom.js";
import { formatRating } from "../../ui/rating.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * The axis starts and ends at multiples of this, so that small changes do not fill the whole graph.
 */
const AXIS_STEP = 50;

/**
 * Draws the rating after each match. If the history is complete, the line starts at the initial
 * rating.
 * @param {RatingPoint[]} history oldest first, and not empty
 * @param {number} games the total number of rated matches
 */
export function graph(history, games) {
  const ratings = [
    ...(games === history.length ? [1500] : []),
    ...history.map((point) => point.rating),
  ];
  const low = Math.floor(Math.min(...ratings) / AXIS_STEP) * AXIS_STEP;
  const high = Math.max(low + AXIS_STEP, Math.ceil(Math.max(...ratings) / AXIS_STEP) * AXIS_STEP);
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
    from: formatRating(ratings[0]),
    to: formatRating(ratings[ratings.length - 1]),
    best: formatRating(Math.max(...ratings)),
  });
  /** @type {(name: string, ...ends: string[]) => HTMLElement} */
  const axis = (name, ...ends) =>
    el("div", { class: name }, ...ends.map((end) => el("span", {}, end)));
  return el(
    "div",
    { class: "graph", role: "img", "aria-label": label },
    axis("scale", formatRating(high), formatRating(low)),
    svg,
    axis(
      "dates",
      ...new Set([history[0], history[history.length - 1]].map((point) => formatDate(point.at_ms))),
    ),
  );
}
