/** @import { Row, SeatIndex, View } from "../net/protocol.js" */
/** @import { Match } from "./match.js" */
/** @import { Scratchpad } from "./scratchpad.js" */
import { el, fill, setAttribute, setText } from "../dom.js";
import { icon } from "../parts/icon.js";
import { complain } from "../parts/notices.js";
import { nameOf, nameTag } from "../parts/player.js";
import { guessRow, legend, secretRow } from "../parts/tiles.js";
import { secretHidden } from "../preferences.js";
import { repeat } from "../timer.js";
import { counted, t } from "../text.js";
import { clock } from "./clock.js";
import { other } from "./match.js";

/** Twice in each tenth of a second, so that no tenth is skipped. */
const TICK_MS = 50;

/**
 * One player's side: their name and clock, the secret that they are after, and their guesses.
 * @param {Match} match
 * @param {View} initial
 * @param {SeatIndex} seat
 * @param {Scratchpad} pad
 * @param {AbortSignal} signal
 */
export function board(match, initial, seat, pad, signal) {
  const { terms, you } = initial;
  const name = nameOf(initial.seats[seat].player);
  const ours = seat === you;
  const afterOurSecret = other(seat) === you;
  const label = ours ? t("board.yours") : t("board.theirs", { name });

  const time = clock(ours ? t("clock.yours") : t("clock.theirs", { name }), terms.clock_ms);
  const state = el("span", { class: "player-state" });
  const player = el(
    "div",
    { class: "player" },
    el("h2", {}, ...nameTag(initial.seats[seat].player), ours && el("small", {}, t("board.you"))),
    state,
    time.face,
    time.fuse,
  );

  const caption = afterOurSecret
    ? t("secret.yours")
    : t("secret.theirs", { name: nameOf(initial.seats[other(seat)].player) });
  const eye = el("button", {
    class: "icon-button eye",
    "aria-label": t("secret.hide"),
    title: t("secret.hide"),
    onclick: () => (secretHidden.value = !secretHidden.value),
  });
  const secret = el("div", { class: "secret" });
  const target = el(
    "div",
    { class: "target" },
    el("p", {}, caption),
    afterOurSecret && eye,
    secret,
  );

  const earlier = el(
    "button",
    { class: "link", onclick: () => match.loadEarlier(seat).catch(complain) },
    t("board.earlier"),
  );
  const list = el("ol", { class: "rows" });
  const next = el("div", { class: "next", "aria-hidden": true });
  const scroller = el(
    "div",
    { class: "scroller", tabindex: 0, role: "group", "aria-label": t("board.guesses", { name }) },
    earlier,
    list,
    next,
    ours && legend(),
  );
  const root = el("section", { class: "board", "aria-label": label }, player, target, scroller);

  /** @type {Row[]} */
  let drawn = [];
  let drawnSecret = "";

  /**
   * @param {Row[]} rows
   * @param {boolean} animate
   */
  function drawRows(rows, animate) {
    const kept = drawn.every(
      (row, at) => row.index === rows[at]?.index && row.digits === rows[at].digits,
    );
    const grew = rows.at(-1)?.index !== drawn.at(-1)?.index;
    if (!kept) fill(list);
    for (const row of rows.slice(kept ? drawn.length : 0)) {
      list.append(el("li", { class: animate && "fresh", value: row.index + 1 }, guessRow(row)));
    }
    drawn = [...rows];
    earlier.hidden = !rows[0]?.index;
    return grew;
  }

  /** @param {View} view */
  function drawSecret({ seats, phase }) {
    const masked = afterOurSecret && secretHidden.value && phase !== "ended";
    const { secret: digits, ready } = seats[other(seat)];
    const filler = !ready ? "" : afterOurSecret ? "•" : "?";
    const shown = masked ? null : digits;
    eye.hidden = phase === "ended";
    setAttribute(eye, "aria-pressed", secretHidden.value);
    fill(eye, icon(secretHidden.value ? "eyeShut" : "eye"));
    if (drawnSecret === `${shown} ${filler}`) return;
    drawnSecret = `${shown} ${filler}`;
    fill(secret, secretRow(shown, filler, terms.length));
  }

  /** The row about to be played: blank, or a guess on its way to the server. */
  function drawNext() {
    const digits = (ours && match.unanswered?.digits) || " ".repeat(terms.length);
    next.hidden = match.view?.turn !== seat;
    fill(next, guessRow({ index: match.view?.seats[seat].row_count ?? 0, digits }));
  }

  function drawNotes() {
    if (!ours || terms.format !== "totals") return;
    for (const tile of list.querySelectorAll(".tile")) {
      setAttribute(tile, "data-note", pad.jottings.notes[tile.textContent ?? ""] ?? null);
    }
  }

  /** @param {View} view */
  function describe({ phase, seats }) {
    if (match.graceMs(seat) !== null && !ours) return t("board.away");
    if (phase === "choosing") return t(seats[seat].ready ? "board.ready" : "board.choosing");
    return counted("guesses", seats[seat].row_count);
  }

  const scrollToEnd = () => (scroller.scrollTop = scroller.scrollHeight);

  /** @param {boolean} animate */
  function draw(animate) {
    const { view } = match;
    if (!view) return;
    const active = view.phase === "choosing" ? !view.seats[seat].ready : view.turn === seat;
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 2;
    setAttribute(root, "data-active", active);
    setAttribute(root, "data-away", match.graceMs(seat) !== null && !ours);
    setAttribute(root, "data-winner", view.result?.winner === seat);
    setText(state, describe(view));
    time.show(match.clockMs(seat));
    drawSecret(view);
    drawNext();
    if (drawRows(view.seats[seat].rows, animate) || atEnd) scrollToEnd();
    drawNotes();
    // The keypad's colours come from all our rows. If this fails, the button is still there.
    if (ours && terms.format === "positional") match.loadEarlier(seat).catch(() => {});
  }

  // Fires on the first layout too, which puts the latest guess in sight after a reload.
  const resizes = new ResizeObserver(scrollToEnd);
  resizes.observe(scroller);
  signal.addEventListener("abort", () => resizes.disconnect());

  match.changed.on((event) => draw(event?.type === "guessed"), signal);
  secretHidden.changed.on(() => draw(false), signal);
  pad.changed.on(drawNotes, signal);
  repeat(TICK_MS, signal, () => time.show(match.clockMs(seat)));
  draw(false);
  return root;
}
