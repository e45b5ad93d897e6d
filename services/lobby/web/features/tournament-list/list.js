/** @import { Tournament } from "../../net/http.js" */
/** @import { Child } from "../../ui/dom.js" */
import { formatDateAndTime, plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { getTournaments } from "../../net/tournaments.js";
import { el, setText } from "../../ui/dom.js";
import { steadyList } from "../../ui/steady-list.js";
import { labelList, planLabels, tournamentName } from "./labels.js";

const POLL_MS = 10_000;

/**
 * Keeps only what a row shows, so that the row is not built again for any other change.
 * @param {Tournament} tournament
 */
function summarise(tournament) {
  const { id, name, official, players, phase, starts_at_ms } = tournament;
  const start = starts_at_ms
    ? t("listed.starts", { time: formatDateAndTime(starts_at_ms) })
    : t("listed.waiting");
  const state = `${phase === "running" ? t("listed.running") : start} · ${plural("players", players)}`;
  return { id, name, official, state, labels: planLabels(tournament) };
}

/** @param {ReturnType<typeof summarise>} item */
const row = (item) =>
  el(
    "li",
    { class: "listed listed-tournament" },
    el("div", {}, el("h3", {}, ...tournamentName(item)), el("small", {}, item.state)),
    labelList(item.labels),
    el(
      "a",
      {
        class: "button small",
        href: pathTo("tournament", item.id),
        "aria-label": `${t("listed.open")}: ${item.name}`,
      },
      t("listed.open"),
    ),
  );

/**
 * Builds the list of public tournaments that are waiting or running.
 * @param {{ title: string, limit: number, action?: Child }} options `action` goes beside the title
 * @param {AbortSignal} signal
 */
export function tournamentList({ title, limit, action = null }, signal) {
  const list = el("ul");
  const empty = el("p", { class: "empty" }, t("net.loading"));
  const rows = steadyList(list, { buildRow: row, gapText: t("listed.gone") });

  poll(POLL_MS, signal, async () => {
    const answer = await getTournaments().catch(() => null);
    if (!answer) return;
    rows.show(answer.tournaments.slice(0, limit).map(summarise));
    setText(empty, t("listed.none"));
    empty.hidden = answer.tournaments.length > 0;
  });

  return el(
    "section",
    { class: "card listing", "aria-labelledby": "tournaments-title" },
    el("div", { class: "listing-head" }, el("h2", { id: "tournaments-title" }, title), action),
    list,
    empty,
  );
}
