/** @import { MatchEvent, View } from "../net/protocol.js" */
/** @import { Credit, Match } from "./match.js" */
import { announce, queueToast } from "../parts/notices.js";
import { nameOf } from "../parts/player.js";
import { t } from "../text.js";
import {
  describeAbsence,
  describeCredit,
  describeResult,
  describeRow,
  describeTurn,
} from "./commentary.js";

/**
 * Tells a screen reader of each row, turn, absence and result, and everyone of time given back.
 * @param {Match} match
 * @param {AbortSignal} signal
 */
export function narrate(match, signal) {
  let said = "";

  /** @param {MatchEvent | null} event */
  function tell(event) {
    const { view } = match;
    if (!view) return;
    if (event) tellEvent(match, view, event);
    const state = view.phase === "ended" ? ending(view) : describeTurn(view);
    if (state !== said) announce(state);
    said = state;
  }

  match.changed.on(tell, signal);
  match.credited.on((credit) => match.view && tellCredit(match.view, credit), signal);
  tell(null);
}

/** @param {View} view */
function ending(view) {
  const { headline, detail } = describeResult(view);
  return `${headline}. ${detail}`;
}

/**
 * One fault can bring several credits at once, and a later one must not hide a larger.
 * @param {View} view
 * @param {Credit} credit
 */
function tellCredit(view, credit) {
  const name = nameOf(view.seats[credit.seat].player);
  const key = credit.seat === view.you ? "credit.yours" : "credit.theirs";
  queueToast(t(key, { name, ...describeCredit(credit) }), credit.credit_ms);
}

/**
 * @param {Match} match
 * @param {View} view
 * @param {MatchEvent} event
 */
function tellEvent(match, view, event) {
  if (!("seat" in event)) return;
  const ours = event.seat === view.you;
  const name = nameOf(view.seats[event.seat].player);
  if (event.type === "guessed") {
    announce(t(ours ? "said.yourGuess" : "said.theirGuess", { name, row: describeRow(event) }));
  } else if (event.type === "away") {
    announce(describeAbsence(match, event.seat) ?? "");
  } else if (event.type === "back" && !ours) {
    announce(t("said.back", { name }));
  }
}
