/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { loadPart } from "../../lib/bundles.js";
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { repeat } from "../../lib/timer.js";
import { confirmAction } from "../../ui/dialog.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { toast } from "../../ui/notices.js";
import { notFound } from "../../ui/placeholder.js";
import { versus } from "../../ui/player.js";
import { copyLink } from "../../ui/share.js";
import { ignoreTaps, isIgnoringTaps } from "../../ui/tap-guard.js";
import { termList } from "../../ui/terms.js";
import { legend } from "../../ui/tiles.js";
import { startAnnouncements } from "./announcements.js";
import { board } from "./board.js";
import { composer } from "./composer.js";
import { describeAbsence, describeSeries, describeTurn } from "./descriptions.js";
import { tournamentLink } from "./in-tournament.js";
import { other } from "./match.js";
import { result } from "./result.js";
import { Scratchpad } from "./scratchpad.js";

/** This is often enough for a countdown in whole seconds to look even. */
const COUNTDOWN_TICK_MS = 200;
/** The result's buttons take the keypad's place once the player has not tapped for this long. */
const TYPING_PAUSE_MS = 1_000;

/**
 * Shows a live or ended match to a player or a spectator.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params, signal }) {
  const match = app.matches.show(params.match);
  let isBuilt = false;

  function draw() {
    const { view } = match;
    if (match.missing) setChildren(root, notFound("match"));
    if (!view || isBuilt) return;
    isBuilt = true;
    root.className = "match";
    root.dataset.format = view.terms.format;
    root.style.setProperty("--length", String(view.terms.length));
    setChildren(root, ...matchLayout(app, match, view, signal));
  }

  match.changed.on(draw, signal);
  draw();
}

/**
 * @param {App} app
 * @param {Match} match
 * @param {View} initial
 * @param {AbortSignal} signal
 */
function matchLayout(app, match, initial, signal) {
  const { you, terms, seats } = initial;
  const firstSeat = you ?? 0;
  const scratchpad = new Scratchpad(match.id);
  /**
   * This is aborted when the match ends, which stops the keypad and countdown and closes the resign
   * dialog.
   */
  const playing = new AbortController();
  signal.addEventListener("abort", () => playing.abort());

  const askToResign = () =>
    confirmAction(
      {
        title: t("resign.title"),
        question: t("resign.question"),
        no: t("resign.no"),
        yes: t("resign.yes"),
      },
      (wanted) => match.resign(wanted),
      playing.signal,
    );
  const resign = tool("flag", t("resign.yes"), askToResign);
  const turn = el("span");
  const countdown = el("span", { class: "countdown" });
  const status = el("p", { class: "status" }, turn, countdown);
  const score = el("span", { class: "score", role: "img" });
  const controls = el(
    "div",
    { class: "controls", "data-watching": you === null },
    status,
    you === null
      ? el("p", { class: "hint" }, t("match.watching"))
      : initial.phase !== "ended" && composer(match, terms, you, scratchpad, playing.signal),
    legend(terms),
  );

  function drawStatus() {
    const { view } = match;
    if (!view) return;
    const absence = describeAbsence(match, 0) ?? describeAbsence(match, 1);
    const due = you !== null && (view.turn === you || !view.seats[you].ready);
    // The player's own clock is running, so nothing may hide that they must move.
    setText(turn, due || !absence ? describeTurn(view) : "");
    setText(countdown, absence ?? "");
    setAttribute(status, "data-due", due);
  }

  function draw() {
    const { view } = match;
    if (!view || playing.signal.aborted) return;
    const series = describeSeries(view);
    score.hidden = !series;
    setText(score, series?.score ?? "");
    for (const name of ["aria-label", "title"]) setAttribute(score, name, series?.words ?? null);
    if (view.phase !== "ended") return drawStatus();
    playing.abort();
    resign.remove();
    // The keypad is on the page only if the match ended while this screen was open.
    const hasJustEnded = you !== null && controls.isConnected;
    const panel = result(app, match, view, hasJustEnded, signal);
    if (hasJustEnded) {
      ignoreTaps(panel, TYPING_PAUSE_MS);
      controls.onpointerdown = () => isIgnoringTaps(panel) && ignoreTaps(panel, TYPING_PAUSE_MS);
    }
    setChildren(controls, panel);
    // The keypad may have had the focus, and has been removed.
    controls.querySelector("h2")?.focus({ preventScroll: true });
  }

  const share = tool("link", t("match.share"), () => copyLink(pathTo("match", match.id)));
  const openPhrases = () =>
    loadPart("phrases").then(
      (part) => part.openPhrases(app.socket, match.id),
      () => toast(t("error.offline")),
    );
  app.socket.messages.on((message) => {
    if (message.type !== "said" || message.match !== match.id) return;
    loadPart("phrases").then(
      (part) => part.showPhrase(initial, message),
      () => {},
    );
  }, signal);
  const bar = el(
    "div",
    { class: "match-bar" },
    termList(terms),
    score,
    initial.tournament ? tournamentLink(initial.tournament, you !== null, signal) : share,
    you !== null && match.isBetweenPeople && tool("speech", t("match.say"), openPhrases),
    you !== null && resign,
  );

  match.changed.on(draw, signal);
  repeat(COUNTDOWN_TICK_MS, playing.signal, drawStatus);
  startAnnouncements(match, signal);
  draw();

  return [
    el("h1", { class: "sr-only" }, versus(seats[firstSeat].player, seats[other(firstSeat)].player)),
    bar,
    board(match, initial, firstSeat, scratchpad, signal),
    board(match, initial, other(firstSeat), scratchpad, signal),
    controls,
  ];
}

/**
 * @param {Parameters<typeof icon>[0]} iconName
 * @param {string} label
 * @param {() => unknown} onclick
 */
const tool = (iconName, label, onclick) =>
  el(
    "button",
    { class: "icon-button labelled", title: label, onclick },
    icon(iconName),
    el("span", {}, label),
  );
