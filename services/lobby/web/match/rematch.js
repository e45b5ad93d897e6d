/** @import { Stance, View } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
/** @import { Match } from "./match.js" */
import { el, setAttribute, setText } from "../dom.js";
import { getRematch } from "../net/api.js";
import { refusedAs } from "../net/refusal.js";
import { complain } from "../parts/notices.js";
import { nameOf } from "../parts/player.js";
import { matchPath } from "../router.js";
import { t } from "../text.js";
import { pause } from "../timer.js";
import { other } from "./match.js";

/** Asking and declining are told at once over the socket. Only leaving has to be polled for. */
const POLL_MS = 2_000;
/** A result that has been up this long is probably a forgotten tab. */
const EAGER_FOR_MS = 120_000;
const IDLE_POLL_MS = 15_000;

/**
 * Where the two players stand on playing again. A spectator only gets a link to the next match.
 * @param {Session} session
 * @param {Match} match
 * @param {View} view of an ended match
 * @param {AbortSignal} signal
 */
export function rematch(session, match, { id, you, seats }, signal) {
  const rival = you === null ? null : seats[other(you)].player;
  let asked = false;
  /** @type {Stance} */
  let theirs = session.rematchOffered === id ? "asked" : "here";
  /** @type {string | null} */
  let next = null;
  let expired = false;
  /** Counts changes, so that a poll which began before one can't undo it. */
  let changes = 0;
  let sending = 0;

  const words = el("span", { role: "status" });
  const refuse = el("button", { class: "link", onclick: decline });
  const note = el("p", { class: "rematch-note", hidden: !rival }, words, " ", refuse);
  const button = el("button", { class: "button primary", onclick: () => canAsk() && ask() });
  const onward = el("a", { class: "button primary" }, t("rematch.next"));

  const canAsk = () => !asked && theirs !== "playing";

  /**
   * @param {boolean} wanted
   * @param {() => Promise<void>} send
   */
  async function declare(wanted, send) {
    asked = wanted;
    sending++;
    draw();
    try {
      await send();
    } catch (error) {
      asked = false;
      if (!signal.aborted) complain(error);
    }
    sending--;
    changes++;
    draw();
  }

  const ask = () => declare(true, () => match.rematch());

  function decline() {
    if (theirs === "asked") theirs = "here";
    button.focus();
    return declare(false, () => session.decline(id));
  }

  function state() {
    if (next || expired || rival?.bot) return null;
    if (theirs === "playing") return "playing";
    if (asked) return theirs === "away" ? "askedAway" : "asked";
    if (theirs === "asked") return "offered";
    return theirs === "declined" || theirs === "away" ? theirs : null;
  }

  function draw() {
    const now = state();
    setText(words, now && rival ? t(`rematch.${now}`, { name: nameOf(rival) }) : "");
    setAttribute(note, "data-state", now);
    refuse.hidden = now !== "offered" && now !== "asked" && now !== "askedAway";
    setText(refuse, t(asked ? "rematch.withdraw" : "rematch.decline"));
    button.hidden = !rival || next !== null || expired;
    setText(button, t(now === "offered" ? "rematch.accept" : "rematch.ask"));
    setAttribute(button, "aria-disabled", !canAsk());
    onward.hidden = next === null;
    if (next) onward.href = matchPath(next);
  }

  async function load() {
    const before = changes;
    try {
      const answer = await getRematch(id);
      if (sending || before !== changes || signal.aborted) return;
      next = answer.next;
      if (you !== null && !rival?.bot && !next) {
        // While our socket is down, "away" hides whether we have asked.
        if (answer.seats[you] !== "away") asked = answer.seats[you] === "asked";
        theirs = answer.seats[other(you)];
        // Both have asked, but one was away at the time. Asking again starts it.
        if (asked && theirs === "asked" && !session.live) await ask();
      }
    } catch (error) {
      expired = refusedAs(error, "not_found");
    }
    draw();
  }

  async function follow() {
    const since = performance.now();
    while (!signal.aborted && !next && !expired) {
      if (!document.hidden || asked) await load();
      await pause(performance.now() - since < EAGER_FOR_MS ? POLL_MS : IDLE_POLL_MS, signal);
    }
  }

  session.socket.messages.on((message) => {
    if (message.type !== "rematch_offered" && message.type !== "rematch_declined") return;
    if (message.match !== id) return;
    changes++;
    theirs = message.type === "rematch_offered" ? "asked" : "declined";
    if (theirs === "declined") asked = false;
    draw();
  }, signal);
  session.welcomed.on(load, signal);
  if (rival && !rival.bot && session.latest === id) session.lingering = id;
  follow();
  draw();
  return { note, controls: [button, onward] };
}
