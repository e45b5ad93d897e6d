/** @import { Listing } from "../net/protocol.js" */
import { el, setText, steadyRows } from "../dom.js";
import { getLiveMatches } from "../net/api.js";
import { nameTag, versus } from "../parts/player.js";
import { termList } from "../parts/terms.js";
import { matchPath } from "../router.js";
import { figure, t } from "../text.js";
import { poll } from "../timer.js";

const POLL_MS = 3_000;
/** Enough to choose from, without burying what lies below. */
const SHOWN_AT_FIRST = 4;

/** @param {Listing} match */
const row = ({ id, players: [one, other], terms }) =>
  el(
    "li",
    { class: "live" },
    el("h3", {}, ...nameTag(one), " ", el("small", {}, t("live.versus")), " ", ...nameTag(other)),
    termList(terms),
    el(
      "a",
      {
        class: "button small",
        href: matchPath(id),
        "aria-label": `${t("live.watch")}: ${versus(one, other)}`,
      },
      t("live.watch"),
    ),
  );

/**
 * Public matches in play, for anyone to watch.
 * @param {AbortSignal} signal
 */
export function liveList(signal) {
  /** @type {Listing[]} those on screen come first, so that newer ones don't push them off it */
  let matches = [];
  let limit = SHOWN_AT_FIRST;

  const list = el("ul");
  const total = el("span", { class: "badge" });
  const empty = el("p", { class: "empty" }, t("net.loading"));
  const more = el("button", { class: "link more", hidden: true, onclick: showAll }, t("live.more"));
  const drawRows = steadyRows((/** @type {Listing} */ match) => list.appendChild(row(match)));

  function showAll() {
    limit = Infinity;
    draw();
    list.querySelectorAll("a")[SHOWN_AT_FIRST]?.focus();
  }

  function draw() {
    drawRows(matches.slice(0, limit));
    empty.hidden = matches.length > 0;
    more.hidden = matches.length <= limit;
  }

  poll(POLL_MS, signal, async () => {
    const answer = await getLiveMatches().catch(() => null);
    if (!answer) return;
    const shown = new Set(matches.slice(0, limit).map(({ id }) => id));
    matches = answer.matches.sort((a, b) => Number(shown.has(b.id)) - Number(shown.has(a.id)));
    setText(total, answer.total ? figure(answer.total) : "");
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
