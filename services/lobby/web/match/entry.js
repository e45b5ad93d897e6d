import { el, setAttribute, setText } from "../dom.js";
import { spell } from "../text.js";
import { readDigits } from "./code.js";

/**
 * @typedef {object} Typist what to do with each kind of input
 * @property {(digit: string) => void} press
 * @property {(text: string) => void} replace
 * @property {() => void} erase
 * @property {() => void} submit
 */

/**
 * The code being typed, as tiles. A real text field lies unseen on top of them, for screen
 * readers, input methods and the paste menu. Keys are heard wherever the focus is.
 * @param {number} length
 * @param {Typist} typist
 * @param {AbortSignal} signal
 */
export function entry(length, typist, signal) {
  const tiles = Array.from({ length }, () => el("span", { class: "tile" }));
  /** @type {HTMLInputElement} */
  const field = el("input", {
    // The keypad is on the page, and the phone's own would cover the boards.
    inputmode: "none",
    autocomplete: "off",
    spellcheck: "false",
    oninput: (/** @type {InputEvent} */ event) => event.isComposing || typist.replace(field.value),
    oncompositionstart: () => (composing = true),
    oncompositionend: () => {
      composing = false;
      typist.replace(field.value);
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
    if (digit) typist.press(digit);
    else if (event.key === "Backspace") typist.erase();
    else if (event.key === "Enter" && !onControl) typist.submit();
    else return;
    event.preventDefault();
    // Otherwise the Enter that follows would press whichever button was clicked last.
    field.focus({ preventScroll: true });
  }

  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    if (!listening()) return;
    event.preventDefault();
    typist.replace(event.clipboardData?.getData("text") ?? "");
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
      if (!composing) field.value = spell(digits);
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
