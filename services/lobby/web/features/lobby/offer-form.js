/** @import { App } from "../../app/state.js" */
/** @import { Level, Terms } from "../../net/protocol.js" */
import { formatDuration, t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setAttribute, setChildren } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { LEVELS } from "../../ui/player.js";
import { guessRow } from "../../ui/tiles.js";
import { ratedChoice, withRatedChoice } from "./rated-choice.js";

/** The slider's steps cover the whole range that the rules allow. */
const CLOCKS_MS = [5, 15, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 2700, 3600].map(
  (seconds) => seconds * 1000,
);

/**
 * Returns the terms last used on this device, with a default for any value that the form cannot
 * show.
 * @returns {Terms}
 */
function lastTerms() {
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
 * Asks for terms and posts an offer, makes an invitation or starts a match against a bot.
 * @param {App} app
 * @param {"offer" | "invite" | "practice"} purpose
 */
export function openOfferForm(app, purpose) {
  const dialog = openDialog();
  const terms = lastTerms();
  /** @type {Level} */
  let level = LEVELS.find((known) => known === deviceStorage.get("level")) ?? "easy";
  const sample = el("div", { class: "sample" });
  const time = el("b", { "aria-hidden": true });
  const problem = el("p", { class: "problem", role: "alert" });
  /** @type {HTMLInputElement} */
  const slider = el("input", {
    id: "clock",
    type: "range",
    max: CLOCKS_MS.length - 1,
    value: CLOCKS_MS.indexOf(terms.clock_ms),
    oninput: () => change({ clock_ms: CLOCKS_MS[slider.valueAsNumber] }),
  });
  const send = el("button", { class: "button primary" }, t(`form.${purpose}`));

  /** @param {Partial<Terms>} changes */
  function change(changes) {
    Object.assign(terms, changes);
    time.textContent = formatDuration(terms.clock_ms);
    setAttribute(slider, "aria-valuetext", formatDuration(terms.clock_ms));
    setChildren(sample, sampleRow(terms), el("p", {}, t(`form.${terms.format}`)));
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (send.ariaBusy === "true") return;
    deviceStorage.set("terms", terms);
    deviceStorage.set("level", level);
    setAttribute(send, "aria-busy", true);
    try {
      if (purpose === "practice") {
        await app.matches.practice({ ...terms }, level, dialog.signal);
      } else {
        const isPrivate = purpose === "invite";
        const id = await app.offers.create(withRatedChoice(app, terms), isPrivate, dialog.signal);
        if (isPrivate && !dialog.signal.aborted) navigate(pathTo("invite", id));
      }
      dialog.close();
    } catch (error) {
      problem.textContent = errorMessage(error);
      setAttribute(send, "aria-busy", false);
    }
  }

  const formats = /** @type {const} */ (["positional", "totals"]);
  change({});
  dialog.show(
    t(`lobby.${purpose}`),
    el(
      "form",
      { class: "offer-form", onsubmit: submit },
      purpose === "practice" &&
        choice(
          t("form.level"),
          LEVELS.map((value) => [value, t(`level.${value}`)]),
          level,
          (value) => (level = value),
        ),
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
      el("div", { class: "slider" }, el("label", { for: "clock" }, t("form.clock")), time, slider),
      purpose !== "practice" && !!app.account.player?.account && ratedChoice("form.stakes"),
      problem,
      send,
    ),
  );
}
