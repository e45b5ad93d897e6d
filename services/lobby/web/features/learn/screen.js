/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { View } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { el, setChildren, setText } from "../../ui/dom.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { board } from "../match/board.js";
import { composer } from "../match/composer.js";
import { Scratchpad } from "../match/scratchpad.js";
import { Lesson, TERMS } from "./lesson.js";

/**
 * Returns what the coach says about the player's latest step.
 * @param {View} view
 */
function advice({ phase, seats: [{ rows }] }) {
  const last = rows.at(-1);
  if (phase !== "playing") return t(phase === "ended" ? "learn.done" : "learn.secret");
  if (!last) return t("learn.guess");
  const [exact, one, other, absent] = rows[0].digits;
  const digits = { exact, one, other, absent };
  if (rows.length === 1) return t("learn.marks", digits);
  const marks = last.marks ?? [];
  if (marks[0] !== "exact") return t("learn.keep", digits);
  if (marks[1] !== "exact" || marks[2] !== "exact") return t("learn.swap", digits);
  return t("learn.last");
}

/**
 * Shows a guided match, which teaches the marks by playing.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  const lesson = new Lesson(app.socket, signal);
  const scratchpad = new Scratchpad(`lesson ${Date.now()}`);
  const playing = new AbortController();
  signal.addEventListener("abort", () => playing.abort());
  const coach = el("p", { class: "coach", role: "status" });
  const controls = el(
    "div",
    { class: "controls" },
    composer(lesson, TERMS, 0, scratchpad, playing.signal),
  );

  function draw() {
    if (!lesson.view) return;
    setText(coach, advice(lesson.view));
    if (lesson.view.phase !== "ended") return;
    playing.abort();
    deviceStorage.set("learned", true);
    const exit = el("a", { class: "button primary", href: pathTo("lobby") }, t("learn.play"));
    setChildren(
      controls,
      el(
        "div",
        { class: "result", "data-outcome": "won" },
        el("h2", { tabindex: -1 }, t("result.won")),
        el("div", { class: "actions" }, exit),
      ),
    );
    ignoreTaps(controls);
    controls.querySelector("h2")?.focus({ preventScroll: true });
  }

  const { view } = lesson;
  lesson.changed.on(draw, signal);
  draw();
  root.className = "match lesson";
  root.dataset.format = TERMS.format;
  root.style.setProperty("--length", String(TERMS.length));
  const boards = [0, 1].map((seat) => view && board(lesson, view, seat, scratchpad, signal));
  setChildren(root, el("h1", { class: "sr-only" }, t("learn.title")), coach, ...boards, controls);
}
