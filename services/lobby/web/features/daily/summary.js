// What a player is shown once they have solved a daily code.

/** @import { Daily } from "../../net/http.js" */
import { SITE_NAME } from "../../lib/config.js";
import { formatNumber, plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { getDailyReview } from "../../net/daily.js";
import { el, setChildren } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { shareUrl } from "../../ui/share.js";
import { termLabels } from "../../ui/terms.js";
import { secretRow } from "../../ui/tiles.js";
import { shareText, squareLines } from "../match/share-result.js";
import { line } from "../review/verdicts.js";
import { formatDay } from "./dates.js";

/**
 * @param {Daily} daily
 * @param {string} today
 */
export function summary(daily, today) {
  const { date, terms, rows, secret, streak } = daily;
  const guesses = plural("guesses", rows.length);
  const streakText =
    date === today && streak > 0 && t("daily.streak", { days: plural("days", streak) });
  const link = new URL(shareUrl(pathTo("daily")));
  link.searchParams.set("date", date);
  const shared = [
    [SITE_NAME, t("daily.title"), formatDay(date)].join(" · "),
    termLabels(terms).join(" · "),
    t("share.cracked", { guesses }),
    ...squareLines(rows),
    ...(streakText ? [streakText] : []),
    link.href,
  ];
  return [
    el(
      "section",
      { class: "card notice" },
      secretRow(secret, "", terms.length),
      el("h2", { tabindex: -1 }, t("daily.solved", { guesses })),
      streakText && el("b", {}, streakText),
      el(
        "div",
        { class: "actions" },
        el(
          "button",
          { class: "button primary", onclick: () => shareText(shared.join("\n")) },
          t("share.result"),
        ),
        el("a", { class: "button", href: pathTo("lobby") }, t("nav.toLobby")),
      ),
    ),
    others(daily),
    review(daily),
  ];
}

/** @param {Daily} daily */
function others({ rows, solvers }) {
  const counts = solvers ?? [];
  const own = Math.min(rows.length, counts.length) - 1;
  const sum = (/** @type {number[]} */ part) => part.reduce((total, count) => total + count, 0);
  const [rest, slower] = [sum(counts) - 1, sum(counts.slice(own + 1))];
  const bars = counts.map((count, at) => {
    const bar = el("span");
    bar.style.width = `${(100 * count) / Math.max(...counts)}%`;
    const label = at === counts.length - 1 ? `${at + 1}+` : String(at + 1);
    return el(
      "tr",
      { "data-own": at === own },
      el("th", { scope: "row" }, label),
      el("td", {}, el("div", {}, el("div", {}, bar), formatNumber(count))),
    );
  });
  return el(
    "section",
    { class: "card daily-others" },
    el("h2", {}, t("daily.others")),
    el(
      "p",
      {},
      rest > 0
        ? t("daily.compared", { slower: formatNumber(slower), rest: formatNumber(rest) })
        : t("daily.first"),
    ),
    el(
      "table",
      {},
      el(
        "tr",
        {},
        el("th", { scope: "col" }, t("daily.needed")),
        el("th", { scope: "col" }, t("daily.players")),
      ),
      ...bars.filter((_, at) => sum(counts.slice(at)) > 0),
    ),
  );
}

/** @param {Daily} daily */
function review({ date, rows, secret }) {
  const body = el("div", {}, el("p", { class: "empty" }, t("net.loading")));
  async function load() {
    try {
      const verdicts = (await getDailyReview(date)).rows;
      setChildren(
        body,
        el(
          "ol",
          {},
          ...verdicts.map((verdict) => line(rows, verdict, verdicts[0].possible_before, secret)),
        ),
      );
    } catch (error) {
      const retry = el("button", { class: "button small", onclick: load }, t("net.retry"));
      setChildren(body, el("div", { class: "empty" }, el("p", {}, errorMessage(error)), retry));
    }
  }
  load();
  return el(
    "section",
    { class: "card verdicts" },
    el("div", { class: "listing-head" }, el("h2", {}, t("result.review"))),
    body,
  );
}
