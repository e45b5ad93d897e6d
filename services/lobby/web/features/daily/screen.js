/** @import { ScreenContext } from "../../app/screens.js" */
import { t } from "../../lib/i18n.js";
import { navigate, navigated, pathTo } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { getDaily, localDate } from "../../net/daily.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setChildren } from "../../ui/dom.js";
import { announce } from "../../ui/notices.js";
import { showOwnRecords } from "../../ui/records-page.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { termList } from "../../ui/terms.js";
import { describeRow, guessRow, legend } from "../../ui/tiles.js";
import { composer } from "../match/composer.js";
import { Scratchpad } from "../match/scratchpad.js";
import { DailyAttempt } from "./attempt.js";
import { addDays, formatDay, pathToDay } from "./dates.js";
import { summary } from "./summary.js";

const DATE_CHECK_MS = 1_000;

/**
 * Shows today's code, or that of the earlier day which the address names.
 * @param {ScreenContext} context
 */
export function screen(context) {
  const today = localDate();
  const asked = context.query.get("date") ?? "";
  const date = /^\d{4}-\d\d-\d\d$/.test(asked) && asked < today ? asked : today;
  showOwnRecords(
    context,
    async () => {
      try {
        return layout(new DailyAttempt(await getDaily(date, today), today), context);
      } catch (error) {
        if (!hasErrorCode(error, "not_found", "bad_request")) throw error;
        return [
          el(
            "div",
            { class: "card notice" },
            el("h1", {}, t("daily.title")),
            el("p", {}, t("daily.noSuchDay", { date })),
          ),
        ];
      }
    },
    "daily",
  );
}

/**
 * @param {DailyAttempt} attempt
 * @param {ScreenContext} context
 */
function layout(attempt, { app, signal }) {
  const { date, terms } = attempt.daily;
  const playing = new AbortController();
  signal.addEventListener("abort", () => playing.abort());
  const scratchpad = new Scratchpad(`daily ${date}`);
  const rows = el("ol", { class: "rows" });
  const board = el(
    "div",
    { class: "card daily-board", tabindex: 0, role: "group", "aria-label": t("daily.guesses") },
    rows,
    legend(terms),
  );
  const body = el("div", { class: "daily-body" });
  const note = el("p", { class: "daily-note", role: "status" });

  function draw() {
    const { daily } = attempt;
    const isNews = rows.isConnected;
    for (const row of daily.rows.slice(rows.childElementCount)) {
      rows.append(el("li", { class: isNews && "fresh" }, guessRow(row)));
      if (isNews) announce(describeRow(row));
      board.scrollTop = board.scrollHeight;
    }
    if (!daily.solved || playing.signal.aborted) return;
    playing.abort();
    setChildren(body, ...summary(daily, attempt.today));
    if (!isNews) return;
    ignoreTaps(body);
    body.querySelector("h2")?.focus();
  }

  function drawNote() {
    const isOver = localDate() !== attempt.today;
    if (note.dataset.over === String(isOver)) return;
    note.dataset.over = String(isOver);
    // The address of today's code is the same on every day, so it may be that of this screen.
    const open = () => (location.search ? navigate(pathTo("daily")) : navigated.emit());
    if (isOver)
      setChildren(note, el("button", { class: "link", onclick: open }, t("daily.newCode")));
    else setChildren(note, t(date === attempt.today ? "daily.noClock" : "daily.past"));
  }

  if (!attempt.daily.solved)
    setChildren(body, board, composer(attempt, terms, 0, scratchpad, playing.signal));
  attempt.changed.on(draw, signal);
  app.welcomed.on(() => attempt.refresh(), playing.signal);
  document.addEventListener("visibilitychange", () => document.hidden || attempt.refresh(), {
    signal: playing.signal,
  });
  poll(DATE_CHECK_MS, signal, drawNote);
  drawNote();
  draw();
  // The observer fires on the first layout, which shows the latest guess after a reload.
  const resizes = new ResizeObserver(() => (board.scrollTop = board.scrollHeight));
  resizes.observe(board);
  signal.addEventListener("abort", () => resizes.disconnect());

  /** @type {(days: number, symbol: string, label: string) => HTMLElement} */
  const step = (days, symbol, label) =>
    el(
      "a",
      {
        class: "icon-button",
        href: pathToDay(addDays(date, days)),
        "aria-label": label,
        title: label,
      },
      symbol,
    );
  const head = el(
    "div",
    { class: "daily-head" },
    step(-1, "‹", t("daily.earlier")),
    el("h1", {}, t("daily.title"), " ", el("small", {}, formatDay(date))),
    date < attempt.today && step(1, "›", t("daily.later")),
  );
  return [head, termList(terms), note, body];
}
