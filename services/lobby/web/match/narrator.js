/** @import { MatchEvent, View } from "../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { announce, toast } from "../parts/notices.js";
import { nameOf } from "../parts/player.js";
import { duration, t } from "../text.js";
import { describeAbsence, describeResult, describeRow, describeTurn } from "./commentary.js";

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
  // Time given back while we were disconnected comes as no event.
  match.regained.on((ms) => toast(t("credit.yours", { time: duration(ms) })), signal);
  tell(null);
}

/** @param {View} view */
function ending(view) {
  const { headline, detail } = describeResult(view);
  return `${headline}. ${detail}`;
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
  } else if (event.type === "clocks" && event.credit_ms > 0) {
    const time = duration(Math.max(100, event.credit_ms));
    toast(t(ours ? "credit.yours" : "credit.theirs", { name, time }));
  } else if (event.type === "away") {
    announce(describeAbsence(match, event.seat) ?? "");
  } else if (event.type === "back" && !ours) {
    announce(t("said.back", { name }));
  }
}
