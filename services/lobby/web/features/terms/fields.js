// The fields with which a form chooses a match's terms.

/** @import { Terms } from "../../net/protocol.js" */
import { formatDuration, t } from "../../lib/i18n.js";
import { deviceStorage } from "../../lib/storage.js";
import { choice } from "../../ui/choice.js";
import { el, setChildren } from "../../ui/dom.js";
import { slider } from "../../ui/slider.js";
import { guessRow } from "../../ui/tiles.js";

/** The slider's steps cover the whole range that the rules allow. */
const CLOCKS_MS = [5, 15, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 2700, 3600].map(
  (seconds) => seconds * 1000,
);

/**
 * Returns the terms last used on this device, with a default for any value that the form cannot
 * show.
 * @returns {Terms}
 */
export function lastTerms() {
  const last = deviceStorage.get("terms");
  return {
    length: last?.length === 4 ? 4 : 5,
    repeats: last?.repeats !== false,
    format: last?.format === "totals" ? "totals" : "positional",
    clock_ms: CLOCKS_MS.includes(last?.clock_ms) ? last.clock_ms : 300_000,
  };
}

/**
 * Builds an example of a guess and its answer under these terms.
 * @param {Terms} terms
 */
function sampleRow({ length, repeats, format }) {
  const digits = (repeats ? "70719" : "70419").slice(0, length);
  if (format === "totals") return guessRow({ index: 0, digits, exact: 1, present: 2 });
  return guessRow({
    index: 0,
    digits,
    marks: /** @type {const} */ (["exact", "present", "absent", "present", "absent"]).slice(
      0,
      length,
    ),
  });
}

/**
 * Builds the fields, which change `terms` in place.
 * @param {Terms} terms
 */
export function termsFields(terms) {
  const sample = el("div", { class: "sample" });

  /** @param {Partial<Terms>} changes */
  function change(changes) {
    Object.assign(terms, changes);
    setChildren(
      sample,
      sampleRow(terms),
      el("p", {}, t(terms.format === "totals" ? "form.totals" : "form.positional")),
    );
  }

  const formats = /** @type {const} */ (["positional", "totals"]);
  change({});
  return [
    sample,
    choice(
      t("form.format"),
      formats.map((format) => [format, t(`terms.${format}`)]),
      terms.format,
      (format) => change({ format }),
    ),
    choice(
      t("form.length"),
      [4, 5].map((length) => [length, t("terms.digits", { length })]),
      terms.length,
      (length) => change({ length }),
    ),
    choice(
      t("form.repeats"),
      [true, false].map((repeats) => [repeats, t(repeats ? "terms.repeats" : "terms.distinct")]),
      terms.repeats,
      (repeats) => change({ repeats }),
    ),
    slider(t("form.clock"), {
      values: CLOCKS_MS,
      chosen: terms.clock_ms,
      format: formatDuration,
      choose: (clock_ms) => change({ clock_ms }),
    }),
  ];
}
