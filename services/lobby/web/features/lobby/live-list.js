/** @import { LiveMatch } from "../../net/http.js" */
import { formatNumber, t } from "../../lib/i18n.js";
import { pathTo, remember, remembered } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { getLiveMatches } from "../../net/api.js";
import { el, setText } from "../../ui/dom.js";
import { nameTag, versus } from "../../ui/player.js";
import { termList } from "../../ui/terms.js";
import { steadyList } from "../../ui/steady-list.js";

const POLL_MS = 3_000;
/** The list starts short, so that it does not push the rest of the page far down. */
const SHOWN_AT_FIRST = 4;

/** @param {LiveMatch} match */
const row = ({ id, players: [first, second], terms }) =>
  el(
    "li",
    { class: "listed live" },
    el(
      "h3",
      {},
      el("span", { class: "name" }, ...nameTag(first)),
      " ",
      el("small", {}, t("live.versus")),
      " ",
      el("span", { class: "name" }, ...nameTag(second)),
    ),
    termList(terms),
    el(
      "a",
      {
        class: "button small",
        href: pathTo("match", id),
        "aria-label": `${t("live.watch")}: ${versus(first, second)}`,
      },
      t("live.watch"),
    ),
  );

/**
 * Builds the list of public matches in progress, each with a link to watch it.
 * @param {AbortSignal} signal
 */
export function liveList(signal) {
  /**
   * The matches on screen are sorted first, so that newer ones do not replace them.
   * @type {LiveMatch[]}
   */
  let matches = [];
  let limit = remembered("allLive") ? Infinity : SHOWN_AT_FIRST;

  const list = el("ul");
  const total = el("span", { class: "badge" });
  const empty = el("p", { class: "empty" }, t("net.loading"));
  const more = el("button", { class: "link more", hidden: true, onclick: showAll }, t("live.more"));
  const rows = steadyList(list, { buildRow: row, gapText: t("live.gone") });

  function showAll() {
    limit = Infinity;
    remember("allLive", true);
    draw();
    list.querySelectorAll("a")[SHOWN_AT_FIRST]?.focus();
  }

  function draw() {
    rows.show(matches.slice(0, limit));
    empty.hidden = matches.length > 0;
    more.hidden = matches.length <= limit;
  }

  poll(POLL_MS, signal, async () => {
    const answer = await getLiveMatches().catch(() => null);
    if (!answer) return;
    const shown = new Set(matches.slice(0, limit).map(({ id }) => id));
    matches = answer.matches.sort((a, b) => Number(shown.has(b.id)) - Number(shown.has(a.id)));
    setText(total, answer.total ? formatNumber(answer.total) : "");
    setText(empty, t("live.none"));
    draw();
  });

  return el(
    "section",
    { class: "card listing", "aria-labelledby": "live-title" },
    el("div", { class: "listing-head" }, el("h2", { id: "live-title" }, t("live.title")), total),
    list,
    empty,
    more,
  );
}
