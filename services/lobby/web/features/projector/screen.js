/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { Tournament } from "../../net/http.js" */
import { plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el, setChildren, setText } from "../../ui/dom.js";
import { nameTag } from "../../ui/player.js";
import { labelList, planLabels, tournamentName } from "../tournament-list/labels.js";
import { TournamentFeed, isOver } from "../tournament/feed.js";
import { invitation } from "../tournament/invitation.js";
import { podium } from "../tournament/podium.js";
import { progress } from "../tournament/progress.js";
import { standingsTable } from "../tournament/standings-table.js";
import { follow, whenLoaded } from "../tournament/when-loaded.js";
import { topBoards } from "./boards.js";

/** This many rows fit a wide screen without scrolling. */
const LEADERS = 12;

/**
 * Shows a tournament to a room or a stream. It is the same whoever opens it.
 * @param {ScreenContext} context
 */
export function screen({ root, params: { tournament: id }, signal }) {
  const feed = new TournamentFeed(id, null, signal);
  whenLoaded(root, feed, (tournament) => build(root, feed, tournament, signal), signal);
}

/**
 * @param {HTMLElement} root
 * @param {TournamentFeed} feed
 * @param {Tournament} initial
 * @param {AbortSignal} signal
 */
function build(root, feed, initial, signal) {
  const table = standingsTable(false);
  const count = el("span");
  const codes = invitation(initial);
  // Before the start there is nothing to rank, and the players look for their own names.
  const joined = el("ul", { class: "joined" });
  const standings = el("div", { class: "card listing" }, table.root);

  follow(
    feed,
    ({ tournament, standings: rows }) => {
      root.dataset.phase = tournament.phase;
      codes.hidden = isOver(tournament);
      joined.hidden = tournament.phase !== "waiting";
      standings.hidden = !joined.hidden || rows.length === 0;
      setText(count, plural("players", tournament.players));
      const names = rows.map(({ player }) => el("li", { class: "name" }, ...nameTag(player)));
      setChildren(joined, ...(joined.hidden ? [] : names));
      table.show(rows.slice(0, LEADERS), ({ player }) => ({
        key: JSON.stringify(player),
        name: () => [el("span", { class: "name" }, ...nameTag(player))],
      }));
    },
    signal,
  );

  root.className = "projector";
  setChildren(
    root,
    el(
      "div",
      { class: "projector-head" },
      el("div", {}, el("h1", {}, ...tournamentName(initial)), labelList(planLabels(initial))),
      progress(feed, signal),
    ),
    el("div", { class: "stage" }, topBoards(feed, signal), podium(feed, signal), codes),
    el("div", { class: "ranking" }, el("h2", {}, count), joined, standings),
    el(
      "p",
      { class: "tournament-links" },
      el("a", { class: "link", href: pathTo("tournament", feed.id) }, t("projector.exit")),
    ),
  );
}
