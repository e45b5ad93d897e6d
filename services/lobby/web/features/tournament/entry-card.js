// The player's own part of a tournament's page: joining, leaving, their place and what they wait for.

/** @import { App } from "../../app/state.js" */
/** @import { Tournament, TournamentEntry } from "../../net/http.js" */
/** @import { TournamentFeed } from "./feed.js" */
import { serverHas } from "../../lib/config.js";
import { plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { isFarOff, isOver } from "./feed.js";
import { follow } from "./when-loaded.js";

/**
 * Says what a player who is being paired is waiting for.
 * @param {Tournament} tournament
 * @param {TournamentEntry} entry
 */
function describeWait({ phase, kind, round, rounds, legs, countdown_ms }, entry) {
  if (phase === "waiting") return t("entrant.waiting");
  if (entry.is_paired) return t("entrant.paired");
  if (entry.has_bye) return t("entrant.bye", { points: plural("points", legs ?? 1) });
  if (kind === "arena") return t(countdown_ms === null ? "entrant.finishing" : "entrant.seeking");
  return t(round === rounds ? "entrant.finishing" : "entrant.nextRound");
}

/**
 * @param {App} app
 * @param {Tournament} tournament
 * @param {TournamentEntry} entry
 */
function describeEntry(app, tournament, entry) {
  if (entry.status === "removed") return t("entrant.removed");
  if (isOver(tournament)) return "";
  if (entry.status === "active")
    return app.matches.live?.view?.tournament === tournament.id
      ? t("entrant.playing")
      : describeWait(tournament, entry);
  if (entry.reason) return t(`entrant.${entry.reason}`);
  if (entry.status === "left") return t("entrant.left");
  if (tournament.terms.rated && !app.account.player?.account) return t("entrant.rated");
  return tournament.phase === "running" ? t("entrant.late") : "";
}

/**
 * @param {App} app
 * @param {TournamentFeed} feed
 * @param {AbortSignal} signal
 */
export function entryCard(app, feed, signal) {
  const { id } = feed;
  const place = el("p", { class: "place" });
  const status = el("p", { class: "entry-status", role: "status", tabindex: -1 });
  const hint = el("p", { class: "remark" }, t("entrant.keepOpen"));
  const name = el("input", {
    id: "entry-name",
    type: "text",
    autocomplete: "nickname",
    enterkeyhint: "go",
    value: deviceStorage.get("name"),
  });
  const nameField = el("div", {}, el("label", { for: name.id }, t("entrant.name")), name);
  const joinButton = el("button", { class: "button primary" });
  const form = el("form", { onsubmit: join }, nameField, joinButton);
  const leaveButton = el("button", { class: "link", onclick: leave });
  const accountPath = `${pathTo("account")}?next=${pathTo("tournament", id)}`;
  const signUp = el("a", { class: "button primary", href: accountPath }, t("account.enter"));
  const problem = el("p", { class: "problem", role: "alert" });
  const root = el(
    "div",
    { class: "card panel entry-card" },
    place,
    status,
    hint,
    form,
    signUp,
    leaveButton,
    problem,
  );
  /** This is the name under which the player last joined from this page. */
  let joinedAs = "";

  /**
   * Sends a command, and shows its effect once the server has confirmed it.
   * @param {HTMLElement} button
   * @param {() => Promise<unknown>} send
   */
  async function run(button, send) {
    if (button.ariaBusy === "true") return;
    setAttribute(button, "aria-busy", true);
    setText(problem, "");
    draw();
    try {
      await send();
      await feed.refresh();
      // The button that had the focus is now hidden.
      status.focus({ preventScroll: true });
    } catch (error) {
      setText(problem, errorMessage(error));
    }
    setAttribute(button, "aria-busy", false);
    draw();
  }

  /** @param {Event} event */
  function join(event) {
    event.preventDefault();
    const typed = nameField.hidden ? "" : name.value.trim();
    run(joinButton, async () => {
      if (typed && typed !== app.account.player?.name) await app.account.rename(typed);
      await app.socket.attempt({ type: "join", tournament: id }, signal);
    });
  }

  function leave() {
    run(leaveButton, () => app.socket.attempt({ type: "leave", tournament: id }));
  }

  /** A tournament knows a guest by the name with which they last joined. */
  function passOnNewName() {
    const [player, listed] = [app.account.player, feed.entry?.standing?.player];
    if (!player || !listed || [listed.name, joinedAs].includes(player.name) || !app.socket.online)
      return;
    joinedAs = player.name;
    // If this fails, the earlier name stays.
    app.socket.attempt({ type: "join", tournament: id }, signal).catch(() => {});
  }

  function draw() {
    const [tournament, entry, player] = [feed.overview?.tournament, feed.entry, app.account.player];
    root.hidden = true;
    if (!tournament || !entry || !player) return;
    const { standing } = entry;
    const isIn = entry.status === "active" && !isOver(tournament);
    const mayJoin = entry.status !== "active" && entry.status !== "removed" && !isOver(tournament);
    const needsAccount = !!tournament.terms.rated && !player.account;
    const hasPlace = standing && (tournament.phase === "running" || tournament.phase === "ended");
    const rank =
      hasPlace &&
      t("tournaments.place", {
        rank: standing.rank,
        players: Math.max(tournament.players, standing.rank),
      });
    setText(place, hasPlace ? `${rank} · ${plural("points", standing.points)}` : "");
    setText(status, describeEntry(app, tournament, entry));
    status.classList.toggle("waiting", isIn);
    if (root.isConnected && leaveButton.hidden === isIn) ignoreTaps(leaveButton);
    hint.hidden = leaveButton.hidden = !isIn;
    const leaveLabel = entry.is_paired ? "entrant.leaveAfter" : "entrant.leave";
    setText(leaveButton, t(leaveButton.ariaBusy === "true" ? "entrant.leaving" : leaveLabel));
    form.hidden = !mayJoin || needsAccount;
    nameField.hidden = !!player.account || !!standing;
    name.placeholder = player.name;
    setText(joinButton, t(standing ? "entrant.rejoin" : "entrant.join"));
    signUp.hidden = !mayJoin || !needsAccount || !(serverHas("passwords") || serverHas("platform"));
    root.hidden = !mayJoin && !place.textContent && !status.textContent;
    app.tournament.note(id, isIn && !isFarOff(tournament));
    if (isIn) passOnNewName();
  }

  app.account.changed.on(draw, signal);
  app.matches.changed.on(draw, signal);
  follow(feed, draw, signal);
  return root;
}
