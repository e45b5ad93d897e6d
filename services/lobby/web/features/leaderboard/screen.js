/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { Leader } from "../../net/http.js" */
/** @import { Format } from "../../net/protocol.js" */
import { plural, t } from "../../lib/i18n.js";
import { remember, remembered } from "../../lib/router.js";
import { getLeaders } from "../../net/records.js";
import { choice } from "../../ui/choice.js";
import { el, setChildren } from "../../ui/dom.js";
import { pagedList } from "../../ui/paged-list.js";
import { nameLink } from "../../ui/player.js";
import { formatRating } from "../../ui/rating.js";

/**
 * Shows the best-rated accounts in each format.
 * @param {ScreenContext} context
 */
export function screen({ root }) {
  const board = el("div", { class: "card listing" });

  /** @param {Format} format */
  function show(format) {
    remember("format", format);
    const list = pagedList(
      format,
      async (/** @type {number | undefined} */ page) => {
        const { leaders, next } = await getLeaders(format, page ?? 1);
        return { rows: leaders.map(row), next };
      },
      t("leaders.none"),
    );
    setChildren(board, list);
  }

  /** @type {Format} */
  const shown = remembered("format") ?? "positional";
  show(shown);
  const formats = /** @type {const} */ (["positional", "totals"]);
  root.className = "records-page narrow";
  setChildren(
    root,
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
    el("b", {}, formatRating(rating)),
    el("small", {}, plural("games", games)),
  );
