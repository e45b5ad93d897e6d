/** @import { View } from "../net/protocol.js" */
/** @import { Match } from "../match/match.js" */
/** @import { Session } from "../session.js" */
import { el, fill, setAttribute, setText } from "../dom.js";
import { board } from "../match/board.js";
import { describeAbsence, describeSeries, describeTurn } from "../match/commentary.js";
import { composer } from "../match/composer.js";
import { other } from "../match/match.js";
import { narrate } from "../match/narrator.js";
import { result } from "../match/result.js";
import { Scratchpad } from "../match/scratchpad.js";
import { confirmFirst } from "../parts/dialog.js";
import { icon } from "../parts/icon.js";
import { complain } from "../parts/notices.js";
import { deadEnd, loading } from "../parts/placeholder.js";
import { versus } from "../parts/player.js";
import { copyLink } from "../parts/share.js";
import { termList } from "../parts/terms.js";
import { legend } from "../parts/tiles.js";
import { matchPath } from "../router.js";
import { t } from "../text.js";
import { repeat } from "../timer.js";

/** Often enough that a countdown in whole seconds looks even. */
const COUNTDOWN_TICK_MS = 200;

/**
 * A match, for its players and for spectators, live or ended.
 * @param {Session} session
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function matchScreen(session, id, signal) {
  const match = session.show(id);
  const root = el("main", { class: "centred" }, loading());
  /** @type {AbortController | null} */
  let built = null;
  /** @type {View["you"] | undefined} */
  let builtFor;

  function draw() {
    const { view } = match;
    if (match.missing) fill(root, deadEnd("match"));
    // The viewer changes only if the server stops taking our token and we become a new guest.
    if (!view || view.you === builtFor) return;
    built?.abort();
    built = new AbortController();
    builtFor = view.you;
    root.className = "match";
    root.dataset.format = view.terms.format;
    root.style.setProperty("--length", String(view.terms.length));
    fill(root, ...table(session, match, view, built.signal));
  }

  signal.addEventListener("abort", () => built?.abort());
  match.changed.on(draw, signal);
  draw();
  return root;
}

/**
 * @param {Session} session
 * @param {Match} match
 * @param {View} initial
 * @param {AbortSignal} signal
 */
function table(session, match, initial, signal) {
  const { you, terms, seats } = initial;
  const near = you ?? 0;
  const pad = new Scratchpad(match.id);
  /** Ends what belongs to a live match only: the keypad, the countdown, the offer to resign. */
  const playing = new AbortController();
  signal.addEventListener("abort", () => playing.abort());

  const askToResign = () =>
    confirmFirst(
      {
        title: t("resign.title"),
        question: t("resign.question"),
        no: t("resign.no"),
        yes: t("resign.yes"),
      },
      () => match.resign().catch(complain),
      playing.signal,
    );
  const resign = tool("flag", t("resign.yes"), askToResign);
  const status = el("p", { class: "status" });
  const score = el("span", { class: "score", role: "img" });
  const desk = el(
    "div",
    { class: "desk" },
    status,
    you === null
      ? el("p", { class: "hint" }, t("match.watching"))
      : composer(match, terms, you, pad, playing.signal),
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
    fill(desk, result(session, match, view, signal));
    // The keypad that may have had the focus is gone.
    desk.querySelector("h2")?.focus({ preventScroll: true });
  }

  const share = tool("link", t("match.share"), () => copyLink(matchPath(match.id)));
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
  narrate(match, signal);
  draw();

  return [
    el("h1", { class: "spoken" }, versus(seats[near].player, seats[other(near)].player)),
    bar,
    board(match, initial, near, pad, signal),
    board(match, initial, other(near), pad, signal),
    desk,
  ];
}

/**
 * @param {Parameters<typeof icon>[0]} picture
 * @param {string} label
 * @param {() => unknown} onclick
 */
const tool = (picture, label, onclick) =>
  el(
    "button",
    { class: "icon-button labelled", title: label, onclick },
    icon(picture),
    el("span", {}, label),
  );
