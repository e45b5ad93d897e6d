/** @import { Standing } from "../../net/http.js" */
/** @import { Child } from "../../ui/dom.js" */
import { formatNumber, t } from "../../lib/i18n.js";
import { el, screenReaderText, setAttribute, setChildren, setText } from "../../ui/dom.js";

/**
 * @typedef {object} RowContent what a screen puts in a player's row beside the figures
 * @property {string} key changes whenever the rest does
 * @property {boolean} [isOwn]
 * @property {() => Child[]} name
 * @property {() => Child[]} [actions]
 */

/**
 * Builds a table of standings. Its rows are changed in place, so the focus and a screen reader's
 * position stay with their player.
 * @param {boolean} hasActions
 */
export function standingsTable(hasActions) {
  /** @type {(child: Child) => HTMLElement} */
  const column = (child) => el("th", { scope: "col" }, child);
  const head = el(
    "tr",
    {},
    column(screenReaderText(t("standings.rank"))),
    column(t("standings.player")),
    column(t("standings.points")),
    column(t("standings.rivals")),
    hasActions && column(screenReaderText(t("standings.actions"))),
  );
  const body = el("tbody");
  const root = el("table", { class: "standings" }, el("thead", {}, head), body);
  /** @type {Map<string, HTMLTableRowElement>} */
  let rows = new Map();

  const newRow = () =>
    el("tr", {}, el("td"), el("th", { scope: "row" }), el("td"), el("td"), hasActions && el("td"));

  /**
   * @param {Standing[]} standings
   * @param {(standing: Standing) => RowContent} contentOf
   */
  function show(standings, contentOf) {
    const focused = document.activeElement;
    const earlier = rows;
    rows = new Map(standings.map(({ player: { id } }) => [id, earlier.get(id) ?? newRow()]));
    for (const [id, row] of earlier) if (!rows.has(id)) row.remove();
    [...rows.values()].forEach((row, at) => {
      fill(row, standings[at], contentOf(standings[at]));
      if (body.children[at] !== row) body.insertBefore(row, body.children[at] ?? null);
    });
    // An element that is moved loses the focus.
    if (focused instanceof HTMLElement && body.contains(focused))
      focused.focus({ preventScroll: true });
    root.hidden = standings.length === 0;
  }

  return { root, show };
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Standing} standing
 * @param {RowContent} content
 */
function fill(row, { rank, points, rivals_points }, { key, isOwn = false, name, actions }) {
  const [rankCell, nameCell, pointsCell, rivalsCell, actionsCell] = row.cells;
  setText(rankCell, String(rank));
  setText(pointsCell, formatNumber(points));
  setText(rivalsCell, formatNumber(rivals_points));
  setAttribute(row, "data-own", isOwn);
  if (row.dataset.key === key) return;
  row.dataset.key = key;
  setChildren(nameCell, ...name());
  if (actions) setChildren(actionsCell, ...actions());
}
