/** @import { Evidence, OpenReport, PlayerFile, Sign } from "../../net/http.js" */
import { formatDateAndTime, t } from "../../lib/i18n.js";
import { language } from "../../lib/preferences.js";
import { pathTo } from "../../lib/router.js";
import { getFile } from "../../net/moderation.js";
import { getHistory } from "../../net/records.js";
import { el } from "../../ui/dom.js";
import { pagedList } from "../../ui/paged-list.js";
import { nameTag } from "../../ui/player.js";
import { matchRow } from "../profile/match-row.js";
import { annulButton, playerActions } from "./actions.js";
import { auditRow, details, entry, fileLink, list, reviewLink, section } from "./parts.js";

/**
 * Builds the console's page about one player.
 * @param {string} id
 * @param {() => unknown} changed is called after each action
 */
export async function playerFile(id, changed) {
  const file = await getFile(id);
  const matches = pagedList(
    "matches",
    async (/** @type {string | undefined} */ before) => {
      const page = await getHistory(id, before);
      const rows = page.matches.map((match) => {
        const row = matchRow(match, id);
        row.append(
          el(
            "div",
            { class: "tools" },
            reviewLink(match.id),
            !match.annulled && annulButton(match.id, changed),
          ),
        );
        return row;
      });
      return { rows, next: page.next };
    },
    t("profile.none"),
  );
  return [
    head(file),
    file.moderator ? el("p", {}, t("console.isModerator")) : playerActions(file, changed),
    section("console.reports", list(file.reports.map(reportRow), "console.noReports")),
    section(
      "console.evidence",
      list(file.evidence ? evidenceRows(file.evidence) : [], "console.noEvidence"),
    ),
    section("profile.history", matches),
    section("console.audit", list(file.actions.map(auditRow), "console.noActions")),
  ];
}

/** @param {PlayerFile} file */
function head({ player, subject, banned, banned_until_ms, ban_reason, ranked }) {
  const ban = banned_until_ms
    ? t("console.bannedUntil", { date: formatDateAndTime(banned_until_ms) })
    : t("console.banned");
  return el(
    "div",
    { class: "records-head" },
    el(
      "div",
      { class: "tools" },
      el("a", { class: "link", href: pathTo("moderation") }, t("console.back")),
      el("a", { class: "link", href: pathTo("profile", player.id) }, t("console.profile")),
    ),
    el("h1", { class: "name", tabindex: -1 }, ...nameTag(player)),
    el("p", {}, subject ? `${player.id} · ${subject}` : player.id),
    banned && el("p", { class: "problem" }, ban_reason ? `${ban}: ${ban_reason}` : ban),
    !ranked && el("p", { class: "problem" }, t("console.unranked")),
  );
}

/** @param {OpenReport} report */
const reportRow = ({ reporter, reason, match, at_ms }) =>
  entry(
    el("h3", {}, t(`reportReason.${reason}`)),
    el(
      "p",
      {},
      ...(reporter ? [`${t("console.reporter")} `, fileLink(reporter)] : [t("console.flagged")]),
    ),
    details(formatDateAndTime(at_ms)),
    match ? reviewLink(match) : null,
  );

/** @param {Evidence} evidence */
function evidenceRows({ guesses, contradictions, strength, time_correlation, signs }) {
  const values = {
    guesses,
    contradictions,
    share: Math.round(100 * strength),
    correlation: time_correlation.toLocaleString(language.value, { maximumFractionDigits: 2 }),
  };
  /** @type {Sign[]} */
  const all = ["few_contradictions", "near_best", "even_time"];
  const rows = all.map((sign) =>
    entry(
      el(
        "p",
        {},
        signs.includes(sign) && el("b", { class: "unusual" }, `${t("console.unusual")} `),
        t(`sign.${sign}`, values),
      ),
    ),
  );
  return [...rows, entry(details(t("console.caution")))];
}
