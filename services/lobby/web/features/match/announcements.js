/** @import { View } from "../../net/protocol.js" */
/** @import { Credit, Match, MatchEvent } from "./match.js" */
import { t } from "../../lib/i18n.js";
import { announce, queueToast } from "../../ui/notices.js";
import { nameOf } from "../../ui/player.js";
import { describeRow } from "../../ui/tiles.js";
import { describeAbsence, describeCredit, describeResult, describeTurn } from "./descriptions.js";

/**
 * Announces each guess, turn, absence and result to screen readers, and shows a toast when time is
 * given back.
 * @param {Match} match
 * @param {AbortSignal} signal
 */
export function startAnnouncements(match, signal) {
  let lastAnnounced = "";

  /** @param {MatchEvent | null} event */
  function announceChange(event) {
    const { view } = match;
    if (!view) return;
    if (event) announceEvent(match, view, event);
    const state = view.phase === "ended" ? describeEnding(view) : describeTurn(view);
    if (state !== lastAnnounced) announce(state);
    lastAnnounced = state;
  }

  match.changed.on(announceChange, signal);
  match.credited.on((credit) => match.view && showCredit(match.view, credit), signal);
  announceChange(null);
}

/** @param {View} view */
function describeEnding(view) {
  const { headline, detail } = describeResult(view);
  return `${headline}. ${detail}`;
}

/**
 * One fault can cause several credits at once, so they are queued with the largest first.
 * @param {View} view
 * @param {Credit} credit
 */
function showCredit(view, credit) {
  const name = nameOf(view.seats[credit.seat].player);
  const key = credit.seat === view.you ? "credit.yours" : "credit.theirs";
  queueToast(t(key, { name, ...describeCredit(credit) }), credit.credit_ms);
}

/**
 * @param {Match} match
 * @param {View} view
 * @param {MatchEvent} event
 */
function announceEvent(match, view, event) {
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
