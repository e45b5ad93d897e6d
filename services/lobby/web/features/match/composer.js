/** @import { CodeTerms } from "../../net/http.js" */
/** @import { Seat } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
/** @import { Scratchpad } from "./scratchpad.js" */
import { spellOut, t } from "../../lib/i18n.js";
import { secretHidden } from "../../lib/preferences.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { announce, errorMessage } from "../../ui/notices.js";
import { codeInput } from "./code-input.js";
import { bestMarks, randomCode, readDigits, repeatedDigit } from "./code.js";
import { keypad } from "./keypad.js";

/**
 * What the composer needs of a match. A daily code offers the same.
 * @typedef {Pick<Match, "ourTurn" | "unanswered" | "changed" | "ready" | "guess">
 *   & { view: { seats: Pick<Seat, "ready" | "rows" | "row_count">[] } | null }} Playable
 */

/** A phone has no room for the legend, so the hint explains the marks for this many guesses. */
const ROWS_EXPLAINED = 2;

/**
 * Builds the input and keypad with which a player enters their secret, and then each guess. They
 * can type during the rival's turn.
 * @param {Playable} match
 * @param {CodeTerms} terms
 * @param {number} you
 * @param {Scratchpad} scratchpad
 * @param {AbortSignal} signal
 */
export function composer(match, terms, you, scratchpad, signal) {
  let takingNotes = false;
  let committing = false;
  let problem = "";

  const choosing = () => !match.view?.seats[you].ready;
  const typed = () => (choosing() ? scratchpad.contents.secret : scratchpad.contents.guess);
  const erase = () => replace(typed().slice(0, -1));

  /** @param {string} reason */
  function showProblem(reason) {
    problem = reason;
    announce(reason);
    field.shake();
    draw();
  }

  /** @param {string} text */
  function replace(text) {
    if (committing) return draw();
    const digits = readDigits(text);
    if (digits === null) return showProblem(t("entry.digitsOnly"));
    if (digits.length > terms.length)
      return showProblem(t("entry.length", { length: terms.length }));
    const digit = !terms.repeats && repeatedDigit(digits);
    if (digit) return showProblem(t("entry.repeated", { digit }));
    problem = "";
    scratchpad.write(choosing() ? { secret: digits } : { guess: digits });
  }

  /** @param {string} digit */
  function press(digit) {
    if (takingNotes) announce(`${digit}, ${t(`note.${scratchpad.cycleNote(digit) ?? "none"}`)}`);
    else replace(typed() + digit);
  }

  async function submit() {
    const digits = typed();
    if (committing) return;
    if (digits.length < terms.length)
      return showProblem(t("entry.length", { length: terms.length }));
    if (!choosing() && !match.ourTurn) return showProblem(t("entry.early"));
    if (!choosing()) replace("");
    await sendMove(digits);
  }

  /** The number of the player's next move: 0 for the secret, and then 1 for the first guess. */
  const nextMove = () => (choosing() ? 0 : 1 + (match.view?.seats[you].row_count ?? 0));

  /**
   * The tab keeps the move until it is answered, so that it is sent again after a reload.
   * @param {string} digits
   */
  async function sendMove(digits) {
    const sent = { move: nextMove(), digits };
    scratchpad.write({ sent });
    try {
      await (choosing() ? commit(digits) : guess(digits));
    } catch (error) {
      if (!hasErrorCode(error, "match_over")) showProblem(errorMessage(error));
    }
    // The answer can come after the player has sent their next move.
    if (scratchpad.contents.sent === sent) scratchpad.write({ sent: null });
  }

  /** @param {string} secret */
  async function commit(secret) {
    committing = true;
    problem = "";
    draw();
    try {
      await match.ready(secret);
      scratchpad.write({ secret: "" });
    } finally {
      committing = false;
      draw();
    }
  }

  /** @param {string} digits */
  async function guess(digits) {
    try {
      await match.guess(digits);
    } catch (error) {
      if (typed() === "") replace(digits);
      throw error;
    }
  }

  function randomizeSecret() {
    replace(randomCode(terms));
    if (!secretHidden.value) announce(spellOut(typed()));
  }

  function toggleNotes() {
    takingNotes = !takingNotes;
    problem = "";
    draw();
  }

  /**
   * @param {Parameters<typeof icon>[0]} iconName
   * @param {string} label
   * @param {() => void} onclick
   */
  const tool = (iconName, label, onclick) =>
    el("button", { class: "key tool", "aria-label": label, title: label, onclick }, icon(iconName));

  const field = codeInput(terms.length, { press, replace, erase, submit }, signal);
  const digitKeys = keypad(press);
  const hint = el("p", { class: "hint" });
  const dice = tool("dice", t("entry.random"), randomizeSecret);
  const pencil = tool("pencil", t("entry.notes"), toggleNotes);
  const send = el("button", { class: "key send", onclick: submit });
  const keys = el(
    "div",
    {
      class: "keypad",
      role: "group",
      "aria-label": t("entry.keypad"),
      // A clicked key must not take the focus, or Enter would press it again.
      onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
    },
    ...digitKeys.keys,
    el("div", { class: "commands" }, dice, pencil, send, tool("erase", t("entry.erase"), erase)),
  );

  function hintText() {
    if (takingNotes) return t("hint.notes");
    if (committing || match.unanswered) return t("hint.sending");
    if (choosing())
      return t(terms.repeats ? "hint.secret" : "hint.distinctSecret", { length: terms.length });
    if (!match.ourTurn) return t("hint.ahead");
    const made = match.view?.seats[you].row_count ?? 0;
    return made > 0 && made <= ROWS_EXPLAINED ? t(`hint.${terms.format}`) : "";
  }

  function draw() {
    const secret = choosing();
    const sendable = typed().length === terms.length && (secret ? !committing : match.ourTurn);
    field.show(typed(), t(secret ? "secret.yours" : "entry.guess"), secret && secretHidden.value);
    digitKeys.show(bestMarks(match.view?.seats[you].rows ?? []), scratchpad.contents.notes);
    setText(hint, problem || hintText());
    setAttribute(hint, "data-problem", problem !== "");
    setText(send, t(secret ? "entry.ready" : "entry.send"));
    // The button is not `disabled`, so that it keeps the focus and a press can explain what is
    // missing.
    setAttribute(send, "aria-disabled", !sendable);
    setAttribute(pencil, "aria-pressed", takingNotes);
    setAttribute(keys, "data-noting", takingNotes);
    dice.hidden = !secret;
    pencil.hidden = secret || terms.format !== "totals";
  }

  match.changed.on((event) => {
    if (event?.type === "guessed" || event?.type === "readied") problem = "";
    draw();
  }, signal);
  scratchpad.changed.on(draw, signal);
  secretHidden.changed.on(draw, signal);
  draw();
  const { sent } = scratchpad.contents;
  if (sent?.move === nextMove() && (choosing() || match.ourTurn)) sendMove(sent.digits);
  return el("div", { class: "composer" }, field.root, hint, keys);
}
