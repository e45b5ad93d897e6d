/** @import { Format, Leader } from "../net/records.js" */
import { el, fill } from "../dom.js";
import { points } from "../match/rating.js";
import { getLeaders } from "../net/records.js";
import { choice } from "../parts/choice.js";
import { nameLink } from "../parts/player.js";
import { pagedList } from "../records/paged.js";
import { counted, t } from "../text.js";

/** Kept for as long as the page, so that coming back from a profile finds the same board. */
let shown = /** @type {Format} */ ("positional");

/** The best-rated accounts in each format. */
export function screen() {
  const board = el("div", { class: "card listing" });

  /** @param {Format} format */
  function show(format) {
    shown = format;
    const list = pagedList(async (/** @type {number | undefined} */ page) => {
      const { leaders, next } = await getLeaders(format, page ?? 1);
      return { rows: leaders.map(row), next };
    }, t("leaders.none"));
    fill(board, list);
  }

  show(shown);
  const formats = /** @type {const} */ (["positional", "totals"]);
  return el(
    "div",
    { class: "records-page narrow" },
    el(
      "div",
      { class: "records-head" },
      el("h1", {}, t("leaders.title")),
      el("p", {}, t("leaders.who")),
    ),
    choice(
      t("form.format"),
      formats.map((format) => [format, t(`terms.${format}`)]),
      shown,
      show,
    ),
    board,
  );
}

/** @param {Leader} leader */
const row = ({ rank, player, rating, games }) =>
  el(
    "li",
    { class: "leader" },
    el("span", {}, String(rank)),
    nameLink(player),
    el("b", {}, points(rating)),
    el("small", {}, counted("games", games)),
  );
