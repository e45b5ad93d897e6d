// Exchanges messages with the host platform's page, when that has this one in a frame.

/** @import { Match } from "../features/match/match.js" */
/** @import { App } from "./state.js" */
import { FRAME_ANCESTORS } from "../lib/config.js";
import { switchLanguage } from "../lib/i18n.js";
import { language, theme } from "../lib/preferences.js";

/** @param {string} origin */
const isAllowed = (origin) =>
  FRAME_ANCESTORS.some((pattern) => {
    const [start, end] = pattern.split("*");
    return end ? origin.startsWith(start) && origin.endsWith(end) : origin === start;
  });

/**
 * Returns the allowed origins that the parent may have. Not every browser says which it is. One drops a
 * message that is addressed to any other, so it is safe to try each.
 */
function parentOrigins() {
  const known = [...(location.ancestorOrigins ?? [])].slice(0, 1).filter(isAllowed);
  const referrer = document.referrer && new URL(document.referrer).origin;
  const possible = [...FRAME_ANCESTORS, referrer].filter((origin) => !origin.includes("*"));
  return new Set(known.length ? known : possible.filter(isAllowed));
}

/** @param {object} message */
function tell(message) {
  for (const origin of parentOrigins()) parent.postMessage({ source: "picas", ...message }, origin);
}

/** @param {MessageEvent} event */
function obey({ source, origin, data }) {
  if (source !== parent || !isAllowed(origin) || data?.type !== "set") return;
  const [code, shade] = [language.named(data.lang), theme.named(data.theme)];
  if (shade) theme.value = shade;
  // The choice is stored first, so it holds from the next load even if its strings can't be fetched now.
  if (code) switchLanguage(code).catch(() => {});
  if (typeof data.jwt === "string") location.replace(`#${new URLSearchParams({ jwt: data.jwt })}`);
}

/** @param {App} app */
export function connectToParent({ socket, account, matches }) {
  let said = "";
  /** @type {Match | null} */
  let live = null;

  function tellStatus() {
    const { player } = account;
    const refusal = socket.blockedBy === "banned" ? "banned" : "token_needed";
    const status = socket.isShutOut ? refusal : player ? "ready" : "";
    if (status && status !== said)
      tell({ type: status, player: status === "ready" ? player : null });
    said = status;
  }

  function tellMatch() {
    if (live === matches.live) return;
    // A match that ended while the page was disconnected has no result here.
    if (live)
      tell({
        type: "match_ended",
        match: live.id,
        you: live.view?.you ?? null,
        result: live.view?.result ?? null,
      });
    live = matches.live;
    if (live) tell({ type: "match_started", match: live.id });
  }

  addEventListener("message", obey);
  socket.statusChanged.on(tellStatus);
  account.changed.on(tellStatus);
  matches.changed.on(tellMatch);
  tellStatus();
  tellMatch();
}
