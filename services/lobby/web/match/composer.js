/** @import { SeatIndex, Terms } from "../net/protocol.js" */
/** @import { Match } from "./match.js" */
/** @import { Scratchpad } from "./scratchpad.js" */
import { el, setAttribute, setText } from "../dom.js";
import { refusedAs } from "../net/refusal.js";
import { icon } from "../parts/icon.js";
import { announce } from "../parts/notices.js";
import { secretHidden } from "../preferences.js";
import { explain, spell, t } from "../text.js";
import { bestMarks, randomCode, readDigits, repeatedDigit } from "./code.js";
import { entry } from "./entry.js";
import { keypad } from "./keypad.js";

/** A phone has no room for the legend, so the hint explains a player's first few answers. */
const ROWS_EXPLAINED = 2;

/**
 * Where a player types: first their secret, then each guess, in or out of turn.
 * @param {Match} match
 * @param {Terms} terms
 * @param {SeatIndex} you
 * @param {Scratchpad} pad
 * @param {AbortSignal} signal
 */
export function composer(match, terms, you, pad, signal) {
  let noting = false;
  let committing = false;
  let objection = "";

  const choosing = () => !match.view?.seats[you].ready;
  const typed = () => (choosing() ? pad.jottings.secret : pad.jottings.guess);
  const erase = () => replace(typed().slice(0, -1));

  /** @param {string} reason */
  function object(reason) {
    objection = reason;
    announce(reason);
    field.shake();
    draw();
  }

  /** @param {string} text */
  function replace(text) {
    if (committing) return draw();
    const digits = readDigits(text);
    if (digits === null) return object(t("entry.digitsOnly"));
    if (digits.length > terms.length) return object(t("entry.length", { length: terms.length }));
    const digit = !terms.repeats && repeatedDigit(digits);
    if (digit) return object(t("entry.repeated", { digit }));
    objection = "";
    pad.write(choosing() ? { secret: digits } : { guess: digits });
  }

  /** @param {string} digit */
  function press(digit) {
    if (noting) announce(`${digit}, ${t(`note.${pad.cycleNote(digit) ?? "none"}`)}`);
    else replace(typed() + digit);
  }

  async function submit() {
    const digits = typed();
    if (committing) return;
    if (digits.length < terms.length) return object(t("entry.length", { length: terms.length }));
    if (!choosing() && !match.ourTurn) return object(t("entry.early"));
    try {
      await (choosing() ? commit(digits) : guess(digits));
    } catch (error) {
      if (!refusedAs(error, "match_over")) object(explain(error));
    }
  }

  /** @param {string} secret */
  async function commit(secret) {
    committing = true;
    objection = "";
    draw();
    try {
      await match.ready(secret);
      pad.write({ secret: "" });
    } finally {
      committing = false;
      draw();
    }
  }

  /** @param {string} digits */
  async function guess(digits) {
    replace("");
    try {
      await match.guess(digits);
    } catch (error) {
      if (typed() === "") replace(digits);
      throw error;
    }
  }

  function rollSecret() {
    replace(randomCode(terms));
    if (!secretHidden.value) announce(spell(typed()));
  }

  function toggleNotes() {
    noting = !noting;
    objection = "";
    draw();
  }

  /**
   * @param {Parameters<typeof icon>[0]} picture
   * @param {string} label
   * @param {() => void} onclick
   */
  const tool = (picture, label, onclick) =>
    el("button", { class: "key tool", "aria-label": label, title: label, onclick }, icon(picture));

  const field = entry(terms.length, { press, replace, erase, submit }, signal);
  const digitKeys = keypad(press);
  const hint = el("p", { class: "hint" });
  const dice = tool("dice", t("entry.random"), rollSecret);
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

  function advice() {
    if (noting) return t("hint.notes");
    if (choosing())
      return t(terms.repeats ? "hint.secret" : "hint.distinctSecret", { length: terms.length });
    if (committing || match.unanswered) return t("hint.sending");
    if (!match.ourTurn) return t("hint.ahead");
    const made = match.view?.seats[you].row_count ?? 0;
    return made > 0 && made <= ROWS_EXPLAINED ? t(`hint.${terms.format}`) : "";
  }

  function draw() {
    const secret = choosing();
    const sendable = typed().length === terms.length && (secret ? !committing : match.ourTurn);
    field.show(typed(), t(secret ? "secret.yours" : "entry.guess"), secret && secretHidden.value);
    digitKeys.show(bestMarks(match.view?.seats[you].rows ?? []), pad.jottings.notes);
    setText(hint, objection || advice());
    setAttribute(hint, "data-objection", objection !== "");
    setText(send, t(secret ? "entry.ready" : "entry.send"));
    // Not `disabled`: a press then explains what is missing, and the focus stays put.
    setAttribute(send, "aria-disabled", !sendable);
    setAttribute(pencil, "aria-pressed", noting);
    setAttribute(keys, "data-noting", noting);
    dice.hidden = !secret;
    pencil.hidden = secret || terms.format !== "totals";
  }

  match.changed.on((event) => {
    if (event?.type === "guessed" || event?.type === "readied") objection = "";
    draw();
  }, signal);
  pad.changed.on(draw, signal);
  secretHidden.changed.on(draw, signal);
  draw();
  return el("div", { class: "composer" }, field.root, hint, keys);
}
