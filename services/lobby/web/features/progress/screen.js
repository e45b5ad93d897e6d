/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { KindProgress, Progress, Results, Tally } from "../../net/http.js" */
import { formatDuration, formatNumber, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { send } from "../../net/api.js";
import { ownToken } from "../../net/identity.js";
import { el, screenReaderText } from "../../ui/dom.js";
import { showOwnRecords } from "../../ui/records-page.js";
import { termLabels } from "../../ui/terms.js";

/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}\u00a0%`;
/** @param {Results} results */
const shareWon = ({ won, played }) => won / played;

/**
 * Each figure is NaN where there is nothing to work it out from. `better` is the sign of an improvement.
 * @type {{ name: "needed" | "time" | "slips" | "first" | "second", of: (tally: Tally) => number, format: (value: number) => string, better: number }[]}
 */
const FIGURES = [
  {
    name: "needed",
    of: (tally) => tally.guesses_to_crack / tally.cracked,
    format: formatNumber,
    better: -1,
  },
  {
    name: "time",
    of: (tally) => tally.time_ms / tally.guesses,
    format: formatDuration,
    better: -1,
  },
  {
    name: "slips",
    of: (tally) => tally.contradictions / tally.guesses,
    format: percent,
    better: -1,
  },
  { name: "first", of: (tally) => shareWon(tally.first), format: percent, better: 1 },
  { name: "second", of: (tally) => shareWon(tally.second), format: percent, better: 1 },
];

/**
 * Shows how the player's latest matches compare with their earlier ones, for each kind of terms.
 * @param {ScreenContext} context
 */
export function screen(context) {
  showOwnRecords(context, async () => {
    /** @type {Progress} */
    const { kinds } = await send("GET", "/me/progress", ownToken());
    const empty = el(
      "div",
      { class: "card empty" },
      el("p", {}, t("trend.none")),
      el("a", { class: "button primary", href: pathTo("lobby") }, t("nav.toLobby")),
    );
    return [
      el(
        "div",
        { class: "records-head" },
        el("h1", {}, t("progress.title")),
        el("p", {}, t("trend.how")),
      ),
      ...(kinds.length ? kinds.map(card) : [empty]),
    ];
  });
}

/** @param {KindProgress} kind */
function card({ terms, recent, earlier }) {
  const count = (/** @type {Tally} */ { first, second }) =>
    el("td", {}, formatNumber(first.played + second.played));
  const rows = FIGURES.map(({ name, of, format, better }) => {
    const [before, now] = [of(earlier), of(recent)];
    const [was, is] = [before, now].map((value) => (Number.isNaN(value) ? "–" : format(value)));
    const change = was === is ? 0 : Math.sign(now - before);
    const trend = change === better ? "better" : "worse";
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, t(`trend.${name}`)),
      el("td", {}, was),
      el(
        "td",
        { "data-trend": change ? trend : null },
        is,
        !!change && el("span", { "aria-hidden": true }, change > 0 ? "\u00a0↑" : "\u00a0↓"),
        !!change && screenReaderText(t(`trend.${trend}`)),
      ),
    );
  });
  const columns = /** @type {const} */ (["earlier", "recent"]).map((name) =>
    el("th", { scope: "col" }, t(`trend.${name}`)),
  );
  return el(
    "section",
    { class: "card progress-kind" },
    el("h2", {}, termLabels(terms).join(" · ")),
    el(
      "table",
      {},
      el("tr", {}, el("td"), ...columns),
      el("tr", {}, el("th", { scope: "row" }, t("trend.matches")), count(earlier), count(recent)),
      ...rows,
    ),
  );
}
