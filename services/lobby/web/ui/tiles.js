/** @import { Mark, Row, Terms } from "../net/protocol.js" */
import { plural, spellOut, t } from "../lib/i18n.js";
import { el, screenReaderText } from "./dom.js";

/**
 * Shows characters as tiles. Screen readers skip them, so the caller must add a text alternative.
 * @param {string} characters a space is an empty tile
 * @param {Mark[]} [marks]
 */
export function tiles(characters, marks = []) {
  const each = [...characters].map((character, at) =>
    el("span", { class: "tile", "data-mark": marks[at] ?? null }, character.trim()),
  );
  return el("span", { class: "tiles", "aria-hidden": true }, ...each);
}

/** @type {(kind: Mark, count: number) => HTMLElement} */
const total = (kind, count) =>
  el("span", { class: "total", "data-kind": kind, "data-zero": count === 0 }, String(count));

/**
 * Describes a guess and its answer for screen readers.
 * @param {Row} row
 */
export function describeRow({ digits, marks, exact, present = 0 }) {
  if (marks) return marks.map((mark, at) => `${digits[at]} ${t(`mark.${mark}`)}`).join(", ");
  if (exact === undefined) return spellOut(digits);
  return `${spellOut(digits)}: ${plural("exact", exact)}, ${plural("present", present)}`;
}

/**
 * Builds a guess with its answer, in either format.
 * @param {Row} row
 */
export function guessRow(row) {
  const { digits, marks, exact, present = 0 } = row;
  return el(
    "div",
    { class: "row", "data-number": row.index + 1 },
    tiles(digits, marks),
    exact !== undefined &&
      el(
        "span",
        { class: "totals", "aria-hidden": true },
        total("exact", exact),
        total("present", present),
      ),
    screenReaderText(describeRow(row)),
  );
}

/**
 * @param {string | null} digits null if they can't be shown
 * @param {string} filler what stands for a hidden digit; empty if no secret has been chosen
 * @param {number} length
 */
export function secretRow(digits, filler, length) {
  const unseen = t(filler ? "secret.hidden" : "secret.unchosen");
  return el(
    "div",
    { class: "row secret-row" },
    tiles(digits ?? (filler || " ").repeat(length)),
    screenReaderText(digits ? spellOut(digits) : unseen),
  );
}

/**
 * Builds the legend that explains the answers under these terms: three marks, or two counts.
 * @param {Pick<Terms, "format" | "repeats">} [terms]
 */
export function legend({ format, repeats } = { format: "positional", repeats: true }) {
  /** @type {(mark: Mark, sample: HTMLElement, meaning: string) => HTMLElement} */
  const line = (mark, sample, meaning) =>
    el("li", {}, sample, el("span", {}, el("b", {}, t(`mark.${mark}`)), " ", meaning));
  /** @type {(mark: Mark, count: number) => HTMLElement} */
  const counted = (mark, count) => el("span", { "aria-hidden": true }, total(mark, count));
  const lines =
    format === "totals"
      ? [
          line("exact", counted("exact", 1), t("legend.exactCount")),
          line("present", counted("present", 2), t("legend.presentCount")),
        ]
      : [
          line("exact", tiles("4", ["exact"]), t("legend.exact")),
          line("present", tiles("7", ["present"]), t("legend.present")),
          line("absent", tiles("0", ["absent"]), t(repeats ? "legend.surplus" : "legend.absent")),
        ];
  return el("ul", { class: "legend" }, ...lines);
}
