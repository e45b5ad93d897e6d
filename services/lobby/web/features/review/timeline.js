/** @import { Entry } from "../../net/http.js" */
/** @import { View } from "../../net/protocol.js" */
import { formatDuration, t } from "../../lib/i18n.js";
import { getTimeline } from "../../net/api.js";
import { el } from "../../ui/dom.js";
import { nameOf, nameTag } from "../../ui/player.js";
import { formatClock } from "../match/clock.js";
import { creditAmount, describeCredit, describeResult, lostToTime } from "../match/descriptions.js";
import { other } from "../match/match.js";
import { timeUsed } from "./time-used.js";

/** The number of requests is bounded. Only a program would play a match that needs more pages. */
const MAX_PAGES = 10;
const STEPS_AT_ONCE = 100;
/** A disconnection is named as a cause of a loss on time only if it cost this much of the clock. */
const MIN_BLAMED_MS = 1_000;

/**
 * Builds a summary of how each player's time was spent, followed by a table of every event.
 * @param {View} view of an ended match
 */
export async function timeline(view) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {number | null} */
  let from = 0;
  for (let pages = 0; from !== null && pages < MAX_PAGES; pages++) {
    const page = await getTimeline(view.id, from);
    entries.push(...page.entries);
    from = page.next;
  }
  const firstSeat = view.you ?? 0;
  const order = /** @type {number[]} */ ([firstSeat, other(firstSeat)]);
  const isComplete = from === null;
  return el(
    "section",
    { class: "card timeline", "aria-labelledby": "time-title" },
    el("h2", { id: "time-title" }, t("time.title")),
    isComplete ? explanation(view, entries) : el("p", {}, t("time.cut")),
    isComplete &&
      el("div", { class: "pair" }, ...order.map((seat) => timeSummary(view, entries, seat))),
    steps(view, entries, order),
  );
}

/**
 * Explains why the loser ran out of time or forfeited, or returns null for any other result.
 * @param {View} view
 * @param {Entry[]} entries
 */
function explanation(view, entries) {
  const { result, you, seats, terms } = view;
  if (!result || result.winner === null || !lostToTime(view)) return null;
  const loser = other(result.winner);
  const { ready, unfinished, chargedAway, lastAbsence } = timeUsed(entries, loser, terms.clock_ms);
  const cause = result.reason === "forfeit" ? "forfeit" : ready ? "timeout" : "unready";
  const answer = t(`time.${cause}.${loser === you ? "yours" : "theirs"}`, {
    name: nameOf(seats[loser].player),
    budget: formatDuration(terms.clock_ms),
    last: formatDuration(unfinished),
    time: formatDuration(lastAbsence),
  });
  const isBlamed = cause !== "forfeit" && chargedAway >= MIN_BLAMED_MS;
  const blame = isBlamed && ` ${t("time.awayRuns", { time: formatDuration(chargedAway) })}`;
  return el("p", { class: "answer" }, answer, blame);
}

/**
 * @param {View} view
 * @param {Entry[]} entries
 * @param {number} seat
 */
function timeSummary({ seats, terms }, entries, seat) {
  const sums = timeUsed(entries, seat, terms.clock_ms);
  const parts = /** @type {const} */ (["choosing", "guessing", "unfinished", "left"]);
  const slices = parts
    .filter((part) => sums[part] > 0)
    .map((part) => {
      const slice = el("span", { "data-part": part });
      slice.style.flexGrow = String(sums[part]);
      return slice;
    });
  const lines = /** @type {const} */ ([...parts, "away", "credit"])
    .filter((part) => sums[part] > 0 || part === "left")
    .flatMap((part) => [
      el("dt", { "data-part": part }, t(`time.${part}`)),
      el("dd", {}, part === "credit" ? creditAmount(sums.credit) : formatDuration(sums[part])),
    ]);
  return el(
    "div",
    { class: "spending" },
    el("h3", {}, ...nameTag(seats[seat].player)),
    el("div", { class: "slices" }, ...slices),
    el("dl", {}, ...lines),
  );
}

/**
 * @param {View} view
 * @param {Entry} entry
 * @returns {string | undefined} undefined for an event type that this release does not know
 */
function describe(view, entry) {
  if (entry.type === "takeover") return t("time.takeover");
  if (entry.type === "ended") {
    const { headline, detail } = describeResult(view);
    return detail || headline;
  }
  const seat = view.seats[entry.seat];
  const name = seat ? nameOf(seat.player) : "";
  switch (entry.type) {
    case "readied":
      return t("time.readied", { name, time: formatDuration(entry.charged_ms) });
    case "guessed":
      return t("time.guessed", {
        name,
        number: entry.index + 1,
        time: formatDuration(entry.charged_ms),
      });
    case "away":
      return t("time.went", { name });
    case "back":
      return t("time.back", { name });
    case "clocks":
      return t("time.clocks", { name, ...describeCredit(entry) });
  }
}

/**
 * @param {View} view
 * @param {Entry[]} entries
 * @param {number[]} order
 */
function steps(view, entries, order) {
  const body = el("tbody");
  const more = el("button", { class: "link more", onclick: extend }, t("live.more"));
  let shown = 0;

  function extend() {
    for (const entry of entries.slice(shown, (shown += STEPS_AT_ONCE))) {
      const words = describe(view, entry);
      if (!words) continue;
      const at = formatClock(entry.at_ms).split(".")[0];
      const clocks = order.map((seat) => formatClock(entry.clocks_ms[seat]));
      const cells = [at, words, ...clocks].map((text) => el("td", {}, text));
      body.append(el("tr", { "data-type": entry.type }, ...cells));
    }
    more.hidden = shown >= entries.length;
  }

  extend();
  const names = order.map((seat) => nameOf(view.seats[seat].player));
  const heads = [t("time.at"), t("time.event"), ...names].map((text) =>
    el("th", { scope: "col" }, text),
  );
  return el(
    "details",
    { open: lostToTime(view) },
    el("summary", {}, t("time.steps")),
    el("table", {}, el("thead", {}, el("tr", {}, ...heads)), body),
    more,
  );
}
