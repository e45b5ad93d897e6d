/** @import { Mark } from "../../net/protocol.js" */
/** @import { Contents } from "./scratchpad.js" */
import { t } from "../../lib/i18n.js";
import { el, setAttribute } from "../../ui/dom.js";

/**
 * Builds the ten digit keys.
 * @param {(digit: string) => void} press
 */
export function keypad(press) {
  const keys = [..."1234567890"].map((digit) => {
    const face = el("span", { class: "key-face" }, digit);
    return { digit, key: el("button", { class: "key", onclick: () => press(digit) }, face) };
  });
  return {
    keys: keys.map(({ key }) => key),
    /**
     * @param {Map<string, Mark>} marks
     * @param {Contents["notes"]} notes
     */
    show(marks, notes) {
      for (const { digit, key } of keys) {
        const mark = marks.get(digit) ?? null;
        const note = notes[digit] ?? null;
        const known = mark ? t(`mark.${mark}`) : note && t(`note.${note}`);
        setAttribute(key, "data-mark", mark);
        setAttribute(key, "data-note", note);
        setAttribute(key, "aria-label", known && `${digit}, ${known}`);
      }
    },
  };
}
