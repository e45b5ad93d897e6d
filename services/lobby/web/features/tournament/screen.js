/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { Tournament } from "../../net/http.js" */
import { BASE_PATH } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { language } from "../../lib/preferences.js";
import { pathTo } from "../../lib/router.js";
import { el, setChildren } from "../../ui/dom.js";
import { nameOf } from "../../ui/player.js";
import { copyLink } from "../../ui/share.js";
import { ignoreTapsWhenMoved } from "../../ui/tap-guard.js";
import { labelList, planLabels, tournamentName } from "../tournament-list/labels.js";
import { entryCard } from "./entry-card.js";
import { TournamentFeed, isOver } from "./feed.js";
import { hostCard } from "./host-card.js";
import { podium } from "./podium.js";
import { progress } from "./progress.js";
import { standingsCard } from "./standings-card.js";
import { follow, whenLoaded } from "./when-loaded.js";

/**
 * Shows a tournament to its host, its players and anyone else.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params: { tournament: id }, signal }) {
  const feed = new TournamentFeed(id, app, signal);
  feed.changed.on(() => feed.isMissing && app.tournament.note(id, false), signal);
  whenLoaded(
    root,
    feed,
    (tournament) => {
      root.className = "tournament";
      setChildren(root, ...layout(app, feed, tournament, signal));
    },
    signal,
  );
}

/**
 * @param {App} app
 * @param {TournamentFeed} feed
 * @param {Tournament} initial
 * @param {AbortSignal} signal
 */
function layout(app, feed, initial, signal) {
  const head = el(
    "div",
    { class: "records-head" },
    el("h1", {}, ...tournamentName(initial)),
    !initial.official && el("p", {}, t("progress.host", { name: nameOf(initial.host) })),
    labelList(planLabels(initial)),
    progress(feed, signal),
  );
  const [entry, host] = [entryCard(app, feed, signal), hostCard(feed, initial, signal)];
  const standings = standingsCard(app, feed, signal);
  const downloads = [download(feed.id, "standings"), download(feed.id, "matches")];
  const links = el(
    "p",
    { class: "tournament-links" },
    el("a", { class: "link", href: pathTo("projector", feed.id) }, t("links.projector")),
    el(
      "button",
      { class: "link", onclick: () => copyLink(pathTo("tournament", feed.id)) },
      t("share.copy"),
    ),
    ...downloads,
  );
  follow(
    feed,
    ({ tournament }) => {
      host.hidden = tournament.host.id !== app.account.player?.id || isOver(tournament);
      for (const link of downloads) link.hidden = tournament.phase === "waiting";
    },
    signal,
  );
  ignoreTapsWhenMoved([head, entry, host, standings, links], signal);
  // A host who has just made the tournament needs its codes before anything else.
  const cards = initial.phase === "waiting" ? [host, entry] : [entry, host];
  return [el("div", {}, head, podium(feed, signal), ...cards), el("div", {}, standings, links)];
}

/**
 * Builds the link to a CSV file. A spreadsheet that is set to Spanish expects semicolons.
 * @param {string} id
 * @param {"standings" | "matches"} table
 */
function download(id, table) {
  const href = `${BASE_PATH}/api/v1/tournaments/${id}/${table}.csv?semicolons=${language.value === "es"}`;
  return el("a", { class: "link", href, download: `${table}.csv` }, t(`links.${table}`));
}
