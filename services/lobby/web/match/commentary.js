// A match in words, for the status line, the result and screen readers.

/** @import { Row, SeatIndex, View } from "../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { counted, isKey, spell, t } from "../text.js";
import { other } from "./match.js";

/** @param {Row} row */
export function describeRow({ digits, marks, exact, present = 0 }) {
  if (marks) return marks.map((mark, at) => `${digits[at]} ${t(`mark.${mark}`)}`).join(", ");
  if (exact === undefined) return spell(digits);
  return `${spell(digits)}: ${counted("exact", exact)}, ${counted("present", present)}`;
}

/**
 * What a live match is waiting for.
 * @param {View} view
 */
export function describeTurn({ phase, you, turn, seats }) {
  if (phase === "playing" && turn !== null) {
    return turn === you ? t("turn.yours") : t("turn.theirs", { name: seats[turn].player.name });
  }
  if (you === null) return t("turn.choosing");
  if (!seats[you].ready) return t("turn.choose");
  return t("turn.waiting", { name: seats[other(you)].player.name });
}

/**
 * The countdown to a player's forfeit, if one is running.
 * @param {Match} match
 * @param {SeatIndex} seat
 */
export function describeAbsence(match, seat) {
  const left = match.graceMs(seat);
  if (!match.view || left === null || seat === match.view.you) return null;
  if (match.view.you === null && match.graceMs(other(seat)) !== null) return t("away.both");
  const { name } = match.view.seats[seat].player;
  return t("away.countdown", { name, seconds: Math.ceil(left / 1000) });
}

/**
 * @param {View} view of an ended match
 * @returns {{ outcome: "won" | "lost" | "other", headline: string, detail: string }}
 */
export function describeResult({ result, you, seats }) {
  const { winner = null, reason = "" } = result ?? {};
  if (winner === null) {
    const kind = reason === "void" ? "void" : "aborted";
    return { outcome: "other", headline: t(`result.${kind}`), detail: t(`reason.${kind}`) };
  }
  const outcome = you === null ? "other" : winner === you ? "won" : "lost";
  const values = {
    winner: seats[winner].player.name,
    loser: seats[other(winner)].player.name,
    guesses: counted("guesses", seats[winner].row_count),
  };
  const key = `reason.${reason}.${outcome}`;
  const detail = isKey(key) ? t(key, values) : "";
  return { outcome, headline: t(`result.${outcome}`, values), detail };
}
