import { spellOut } from "../../lib/i18n.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { readDigits } from "./code.js";

/**
 * @typedef {object} InputHandlers the handler for each kind of input
 * @property {(digit: string) => void} press
 * @property {(text: string) => void} replace
 * @property {() => void} erase
 * @property {() => void} submit
 */

/**
 * Shows the code being typed as tiles. An invisible text field covers them, for screen readers,
 * input methods and the paste menu. Key presses are handled wherever the focus is.
 * @param {number} length
 * @param {InputHandlers} handlers
 * @param {AbortSignal} signal
 */
export function codeInput(length, handlers, signal) {
  const tiles = Array.from({ length }, () => el("span", { class: "tile" }));
  /** @type {HTMLInputElement} */
  const field = el("input", {
    // The page has its own keypad, and the phone's keyboard would cover the boards.
    inputmode: "none",
    autocomplete: "off",
    spellcheck: "false",
    oninput: (/** @type {InputEvent} */ event) =>
      event.isComposing || handlers.replace(field.value),
    oncompositionstart: () => (composing = true),
    oncompositionend: () => {
      composing = false;
      handlers.replace(field.value);
    },
  });
  const row = el("div", { class: "tiles", "aria-hidden": true }, ...tiles);
  const root = el("div", { class: "entry" }, field, row);
  let composing = false;

  const listening = () => root.isConnected && !document.querySelector("dialog[open]");

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!listening() || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const digit = event.key.length === 1 && readDigits(event.key);
    const onControl = event.target instanceof Element && event.target.closest("a, button");
    if (digit) handlers.press(digit);
    else if (event.key === "Backspace") handlers.erase();
    else if (event.key === "Enter" && !onControl) handlers.submit();
    else return;
    event.preventDefault();
    // Otherwise the Enter that follows would press whichever button was clicked last.
    field.focus({ preventScroll: true });
  }

  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    if (!listening()) return;
    event.preventDefault();
    handlers.replace(event.clipboardData?.getData("text") ?? "");
    field.focus({ preventScroll: true });
  }

  document.addEventListener("keydown", onKey, { signal });
  document.addEventListener("paste", onPaste, { signal });

  return {
    root,
    /**
     * @param {string} digits
     * @param {string} label
     * @param {boolean} masked
     */
    show(digits, label, masked) {
      setAttribute(field, "aria-label", label);
      if (!composing) field.value = spellOut(digits);
      tiles.forEach((tile, at) => {
        setText(tile, at >= digits.length ? "" : masked ? "•" : digits[at]);
        setAttribute(tile, "data-cursor", at === digits.length);
      });
    },
    shake() {
      if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
      row.animate({ translate: ["0", "-6px", "5px", "-3px", "0"] }, 240);
    },
  };
}
