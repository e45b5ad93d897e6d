// What the match screen adds for a tournament's match.

/** @import { App } from "../../app/state.js" */
/** @import { View } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { sleep } from "../../lib/timer.js";
import { getOwnEntry } from "../../net/tournaments.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { toast } from "../../ui/notices.js";
import { describeResult } from "./descriptions.js";

const RETURN_AFTER_SECONDS = 6;
/** A round's players all get their matches at once, so they ask for their places at different times. */
const PLACE_WITHIN_MS = 3_000;

/**
 * Builds the link to the tournament, which shows a player their place.
 * @param {string} id the tournament's
 * @param {boolean} isPlayer
 * @param {AbortSignal} signal
 */
export function tournamentLink(id, isPlayer, signal) {
  const place = el("b");
  const attributes = { class: "icon-button to-tournament", href: pathTo("tournament", id) };
  const link = el(
    "a",
    { ...attributes, "aria-label": t("match.tournament") },
    icon("trophy"),
    place,
  );

  async function showPlace() {
    await sleep(Math.random() * PLACE_WITHIN_MS, signal);
    const entry = signal.aborted ? null : await getOwnEntry(id).catch(() => null);
    if (!entry?.standing) return;
    setText(place, String(entry.standing.rank));
    setAttribute(link, "aria-label", t("match.place", { rank: entry.standing.rank }));
  }

  if (isPlayer) showPlace();
  return link;
}

/**
 * Builds the line that counts down to the player's return to the tournament, and lets them stay.
 * @param {App} app
 * @param {View} view of a match that has just ended
 * @param {string} id the tournament's
 * @param {AbortSignal} signal
 */
export function returnSoon(app, view, id, signal) {
  const text = el("span");
  const root = el("p", { class: "rematch-note" }, text);
  let isStaying = false;

  function stay() {
    isStaying = true;
    root.parentElement?.querySelector("h2")?.focus();
    setChildren(root);
  }

  async function countDown() {
    for (let seconds = RETURN_AFTER_SECONDS; seconds > 0; seconds--) {
      setText(text, t("result.returning", { seconds }));
      await sleep(1_000, signal);
    }
    if (!isStaying && !signal.aborted) navigate(pathTo("tournament", id));
  }

  // The next match may replace this screen before the player has read the result.
  signal.addEventListener("abort", () => {
    const { headline, detail } = describeResult(view);
    if (app.matches.live && !isStaying) toast(`${headline}. ${detail}`);
  });
  root.append(el("button", { class: "link", onclick: stay }, t("result.stay")));
  countDown();
  return root;
}

/**
 * Tells a player who has just finished another match if their tournament has left them out for it.
 * @param {string} id the tournament's
 * @param {AbortSignal} signal
 */
export async function warnIfLeftOut(id, signal) {
  const entry = await getOwnEntry(id).catch(() => null);
  if (entry?.reason === "busy" && !signal.aborted) toast(t("result.leftOut"));
}
