/** @import { App } from "../../app/state.js" */
/** @import { Standing, Tournament } from "../../net/http.js" */
/** @import { TournamentFeed } from "./feed.js" */
/** @import { RowContent } from "./standings-table.js" */
import { plural, t } from "../../lib/i18n.js";
import { pathTo, remember, remembered } from "../../lib/router.js";
import { getStandings } from "../../net/tournaments.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { showError } from "../../ui/notices.js";
import { nameLink, nameOf } from "../../ui/player.js";
import { isOver } from "./feed.js";
import { askToRemove } from "./host-card.js";
import { standingsTable } from "./standings-table.js";
import { follow } from "./when-loaded.js";

const ROWS_PER_PAGE = 50;

/**
 * @param {App} app
 * @param {TournamentFeed} feed
 * @param {Tournament} tournament
 * @param {Standing} standing
 * @returns {RowContent}
 */
function rowContent(app, feed, tournament, { player, active, match }) {
  const ownId = app.account.player?.id;
  const isOwn = player.id === ownId;
  const mayRemove = tournament.host.id === ownId && !isOwn && !isOver(tournament);
  const notes = [isOwn && t("standings.you"), !active && !isOver(tournament) && t("standings.out")];
  const note = notes.filter(Boolean).join(", ");
  /** @param {string} action */
  const labelled = (action) => ({
    class: "icon-button",
    title: action,
    "aria-label": `${action}: ${nameOf(player)}`,
  });
  return {
    key: JSON.stringify([player, note, match, mayRemove]),
    isOwn,
    name: () => [nameLink(player), " ", el("small", {}, note)],
    actions: () => [
      !!match &&
        el("a", { ...labelled(t("live.watch")), href: pathTo("match", match) }, icon("eye")),
      mayRemove &&
        el(
          "button",
          { ...labelled(t("host.remove")), onclick: () => askToRemove(feed, player) },
          icon("close"),
        ),
    ],
  };
}

/**
 * Builds the standings, a page at a time.
 * @param {App} app
 * @param {TournamentFeed} feed
 * @param {AbortSignal} signal
 */
export function standingsCard(app, feed, signal) {
  let page = remembered("page") ?? 1;
  let lastPage = 1;
  const table = standingsTable(true);
  const count = el("small");
  const empty = el("p", { class: "empty" }, t("standings.none"));
  const ties = el("p", { class: "remark ties" }, t("standings.ties"));
  const previous = el(
    "button",
    { class: "link", onclick: () => turn(-1) },
    t("standings.previous"),
  );
  const next = el("button", { class: "link", onclick: () => turn(1) }, t("standings.next"));
  const pager = el("div", { class: "pager" }, previous, next);

  /** @param {number} step */
  function turn(step) {
    page = Math.max(1, Math.min(lastPage, page + step));
    remember("page", page);
    draw().catch(showError);
  }

  async function draw() {
    if (!feed.overview) return;
    const { tournament, standings: leaders } = feed.overview;
    lastPage = Math.max(1, Math.ceil(tournament.players / ROWS_PER_PAGE));
    const wanted = (page = Math.min(page, lastPage));
    const standings = wanted === 1 ? leaders : (await getStandings(feed.id, wanted)).standings;
    if (wanted !== page) return;
    table.show(standings, (standing) => rowContent(app, feed, tournament, standing));
    setText(count, plural("players", tournament.players));
    empty.hidden = tournament.players > 0;
    ties.hidden = !empty.hidden || tournament.phase === "waiting";
    pager.hidden = lastPage === 1;
    setAttribute(previous, "aria-disabled", page === 1);
    setAttribute(next, "aria-disabled", page === lastPage);
  }

  // If a later page fails to load, the next poll tries again.
  follow(feed, () => draw().catch(() => {}), signal);
  return el(
    "section",
    { class: "card listing", "aria-labelledby": "standings-title" },
    el(
      "div",
      { class: "listing-head" },
      el("h2", { id: "standings-title" }, t("standings.title")),
      count,
    ),
    table.root,
    empty,
    pager,
    ties,
  );
}
