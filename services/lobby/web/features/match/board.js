/** @import { Row, View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
/** @import { Scratchpad } from "./scratchpad.js" */
import { plural, t } from "../../lib/i18n.js";
import { secretHidden } from "../../lib/preferences.js";
import { repeat } from "../../lib/timer.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { showError } from "../../ui/notices.js";
import { nameOf, nameTag } from "../../ui/player.js";
import { guessRow, legend, secretRow } from "../../ui/tiles.js";
import { clock } from "./clock.js";
import { other } from "./match.js";

/** The clock is redrawn twice every tenth of a second, so that no tenth is skipped. */
const TICK_MS = 50;
/** From this width on, a board has room for larger text and for the numbers of its rows. */
const WIDE_PX = 272;
/** A longer name may need two lines on a phone. Both boards then get two, to stay level. */
const SHORT_NAME = 10;

/**
 * Builds one player's board: their name and clock, the secret that they must guess, and their
 * guesses.
 * @param {Match} match
 * @param {View} initial
 * @param {number} seat
 * @param {Scratchpad} scratchpad
 * @param {AbortSignal} signal
 */
export function board(match, initial, seat, scratchpad, signal) {
  const { terms, you } = initial;
  const name = nameOf(initial.seats[seat].player);
  const ours = seat === you;
  const guessesOurSecret = other(seat) === you;
  const label = ours ? t("board.yours") : t("board.theirs", { name });

  const time = clock(ours ? t("clock.yours") : t("clock.theirs", { name }), terms.clock_ms);
  const state = el("span", { class: "player-state" });
  const player = el(
    "div",
    {
      class: "player",
      "data-two-lines": initial.seats.some(({ player }) => nameOf(player).length > SHORT_NAME),
    },
    el("h2", {}, ...nameTag(initial.seats[seat].player), ours && el("small", {}, t("board.you"))),
    state,
    time.face,
    time.bar,
  );

  const caption = t(guessesOurSecret ? "secret.yours" : "secret.theirs");
  const hideSecret = el("button", {
    class: "icon-button hide-secret",
    "aria-label": t("secret.hide"),
    title: t("secret.hide"),
    onclick: () => (secretHidden.value = !secretHidden.value),
  });
  const secret = el("div", { class: "secret" });
  const target = el(
    "div",
    { class: "target" },
    el("p", {}, caption),
    guessesOurSecret && hideSecret,
    secret,
  );

  const earlier = el(
    "button",
    { class: "link", onclick: () => match.loadEarlier(seat).catch(showError) },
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
    ours && legend(terms),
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
    if (!kept) setChildren(list);
    for (const row of rows.slice(kept ? drawn.length : 0)) {
      list.append(el("li", { class: animate && "fresh", value: row.index + 1 }, guessRow(row)));
    }
    drawn = [...rows];
    earlier.hidden = !rows[0]?.index;
    return grew;
  }

  /** @param {View} view */
  function drawSecret({ seats, phase }) {
    const masked = guessesOurSecret && secretHidden.value && phase !== "ended";
    const { secret: digits, ready } = seats[other(seat)];
    const filler = !ready ? "" : guessesOurSecret ? "•" : "?";
    const shown = masked ? null : digits;
    hideSecret.hidden = phase === "ended";
    setAttribute(hideSecret, "aria-pressed", secretHidden.value);
    setChildren(hideSecret, icon(secretHidden.value ? "eyeShut" : "eye"));
    if (drawnSecret === `${shown} ${filler}`) return;
    drawnSecret = `${shown} ${filler}`;
    setChildren(secret, secretRow(shown, filler, terms.length));
  }

  /** Draws the next row, which is blank or holds a guess that the server has not answered yet. */
  function drawNext() {
    const digits = (ours && match.unanswered?.digits) || " ".repeat(terms.length);
    next.hidden = match.view?.turn !== seat;
    setChildren(next, guessRow({ index: match.view?.seats[seat].row_count ?? 0, digits }));
  }

  function drawNotes() {
    if (!ours || terms.format !== "totals") return;
    for (const tile of list.querySelectorAll(".tile")) {
      setAttribute(tile, "data-note", scratchpad.contents.notes[tile.textContent ?? ""] ?? null);
    }
  }

  /** @param {View} view */
  function describe({ phase, seats }) {
    if (match.graceMs(seat) !== null && !ours) return t("board.away");
    if (phase === "choosing") return t(seats[seat].ready ? "board.ready" : "board.choosing");
    return plural("guesses", seats[seat].row_count);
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
    // The keypad's colours need all of the player's rows. If this request fails, the player can
    // still load them with the button.
    if (ours && terms.format === "positional") match.loadEarlier(seat).catch(() => {});
  }

  // The observer also fires on the first layout, which scrolls to the latest guess after a reload.
  const resizes = new ResizeObserver(scrollToEnd);
  resizes.observe(scroller);
  // Safari has container queries only from 16 on, so the style sheet is told the board's width.
  const widths = new ResizeObserver(([{ contentRect }]) => {
    root.style.setProperty("--width", `${contentRect.width}px`);
    setAttribute(root, "data-wide", contentRect.width >= WIDE_PX);
  });
  widths.observe(root);
  signal.addEventListener("abort", () => [resizes, widths].forEach((each) => each.disconnect()));

  match.changed.on((event) => draw(event?.type === "guessed"), signal);
  secretHidden.changed.on(() => draw(false), signal);
  scratchpad.changed.on(drawNotes, signal);
  repeat(TICK_MS, signal, () => time.show(match.clockMs(seat)));
  draw(false);
  return root;
}
