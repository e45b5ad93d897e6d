/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { repeat } from "../../lib/timer.js";
import { confirmAction } from "../../ui/dialog.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { showError } from "../../ui/notices.js";
import { notFound } from "../../ui/placeholder.js";
import { versus } from "../../ui/player.js";
import { copyLink } from "../../ui/share.js";
import { termList } from "../../ui/terms.js";
import { legend } from "../../ui/tiles.js";
import { startAnnouncements } from "./announcements.js";
import { board } from "./board.js";
import { composer } from "./composer.js";
import { describeAbsence, describeSeries, describeTurn } from "./descriptions.js";
import { other } from "./match.js";
import { result } from "./result.js";
import { Scratchpad } from "./scratchpad.js";

/** This is often enough for a countdown in whole seconds to look even. */
const COUNTDOWN_TICK_MS = 200;

/**
 * Shows a live or ended match to a player or a spectator.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params, signal }) {
  const match = app.matches.show(params.match);
  /** @type {AbortController | null} */
  let built = null;
  /** @type {View["you"] | undefined} */
  let builtFor;

  function draw() {
    const { view } = match;
    if (match.missing) setChildren(root, notFound("match"));
    // The viewer's seat changes only if the server rejects our token and we become a new guest.
    if (!view || view.you === builtFor) return;
    built?.abort();
    built = new AbortController();
    builtFor = view.you;
    root.className = "match";
    root.dataset.format = view.terms.format;
    root.style.setProperty("--length", String(view.terms.length));
    setChildren(root, ...matchLayout(app, match, view, built.signal));
  }

  signal.addEventListener("abort", () => built?.abort());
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
      () => match.resign().catch(showError),
      playing.signal,
    );
  const resign = tool("flag", t("resign.yes"), askToResign);
  const status = el("p", { class: "status" });
  const score = el("span", { class: "score", role: "img" });
  const controls = el(
    "div",
    { class: "controls" },
    status,
    you === null
      ? el("p", { class: "hint" }, t("match.watching"))
      : composer(match, terms, you, scratchpad, playing.signal),
    legend(),
  );

  function drawStatus() {
    const { view } = match;
    if (!view) return;
    const absence = describeAbsence(match, 0) ?? describeAbsence(match, 1);
    const due = you !== null && (view.turn === you || !view.seats[you].ready);
    setText(status, absence ?? describeTurn(view));
    setAttribute(status, "data-tone", absence ? "away" : due ? "due" : null);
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
    setChildren(controls, result(app, match, view, signal));
    // The keypad may have had the focus, and has been removed.
    controls.querySelector("h2")?.focus({ preventScroll: true });
  }

  const share = tool("link", t("match.share"), () => copyLink(pathTo("match", match.id)));
  const bar = el(
    "div",
    { class: "match-bar" },
    termList(terms),
    score,
    share,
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
