// The entry point. It connects the socket, the state, the router and the screens.

import { header } from "./app/header.js";
import { loadScreen, prefetchScreen, showScreen } from "./app/screens.js";
import { keepPlace } from "./app/scroll.js";
import { createApp } from "./app/state.js";
import { startTurnAlerts } from "./app/turn-alerts.js";
import { keepUpToDate } from "./app/updates.js";
import { keepAwakeInMatches } from "./app/wake-lock.js";
import { loadPart } from "./lib/bundles.js";
import { SOCKET_URL } from "./lib/config.js";
import { hasStrings, loadStrings, t } from "./lib/i18n.js";
import { language, theme } from "./lib/preferences.js";
import { currentRoute, navigate, navigated, pathTo, startRouter } from "./lib/router.js";
import { tabStorage } from "./lib/storage.js";
import { changedElsewhere } from "./net/identity.js";
import { Socket } from "./net/socket.js";
import { el } from "./ui/dom.js";
import { noticeRegions, toast } from "./ui/notices.js";
import { notFound } from "./ui/placeholder.js";
import { recoveryCodeCard } from "./ui/recovery-code.js";
import { ignoreTapsWhenMoved } from "./ui/tap-guard.js";

const RETRY_MS = 2000;

const socket = new Socket(SOCKET_URL);
const app = createApp(socket);
/** This is aborted when the player leaves the screen, which ends its timers and subscriptions. */
let onScreen = new AbortController();
let isDrawnShutOut = false;

/** Replaces the header and the screen with those of the current route, and returns the screen. */
function draw() {
  onScreen.abort();
  onScreen = new AbortController();
  const { signal } = onScreen;
  const { name: requested, params, query } = currentRoute();
  isDrawnShutOut = socket.isShutOut;
  const name = socket.isShutOut && requested !== "rules" ? "account" : requested;
  if (name !== "rules" && params.match !== app.rematch.undecidedId) app.rematch.declineUndecided();
  if (name !== requested || !params.match) app.matches.hide();

  const root = el("main", { class: "centred" });
  // A match needs the whole window, so an unsaved recovery code waits for the next screen.
  const recovery = name === "match" ? null : recoveryCodeCard();
  const parts = [header(app, signal), ...(recovery ? [recovery] : []), root];
  if (name) showScreen(name, { root, app, params, query, signal });
  else root.append(notFound("page"));
  document.documentElement.lang = language.value;
  document.body.prepend(...parts);
  signal.addEventListener("abort", () => parts.forEach((part) => part.remove()));
  ignoreTapsWhenMoved(parts, signal);
  keepPlace(root, signal);
  return root;
}

/** Nothing can be drawn without these strings, not even an error, so this retries until it has them. */
async function loadSharedStrings() {
  while (!hasStrings(["ui"])) {
    await loadStrings(["ui"]).catch(() => new Promise((resolve) => setTimeout(resolve, RETRY_MS)));
  }
}

/** The host platform may be waiting to hear from the frame, so this retries too. */
function talkToHost() {
  loadPart("frame").then(
    ({ connectToParent }) => connectToParent(app),
    () => setTimeout(talkToHost, RETRY_MS),
  );
}

const applyTheme = () => (document.documentElement.dataset.theme = theme.value);

function wake() {
  if (document.hidden) return;
  socket.wake();
  app.matches.refresh();
}

navigated.on(() => {
  // As after a real page load, the focus goes back to the top.
  const root = draw();
  root.tabIndex = -1;
  root.focus({ preventScroll: true });
});
language.changed.on(draw);
theme.changed.on(applyTheme);
socket.statusChanged.on(() => socket.isShutOut !== isDrawnShutOut && draw());

// A match can start at any moment, and the player's clock would run while its screen loaded.
app.welcomed.on(() => prefetchScreen("match"));
app.matches.started.on(({ match, isNew }) => {
  const { name } = currentRoute();
  const path = pathTo("match", match.id);
  // The match's screen would show the player's secret to the room.
  if (name === "projector") return;
  // A player who opens the rules during a match is left there to read them.
  if (path === location.pathname || (name === "rules" && !isNew)) return;
  if (isNew && ["daily", "learn"].includes(name ?? "")) toast(t("turn.found"));
  navigate(path, { replace: name === "invite" });
});
app.matches.endedWhileAway.on((id) => {
  if (currentRoute().name === "lobby") navigate(pathTo("match", id));
});

applyTheme();
// The page has preloaded the first screen, so waiting for it costs little and avoids a flash of the
// loading message. If it fails, `showScreen` reports that.
const first = currentRoute().name;
await Promise.all([loadSharedStrings(), first && loadScreen(first).catch(() => {})]);

document.addEventListener("visibilitychange", wake);
addEventListener("online", wake);
addEventListener("offline", () => socket.wake());
// The server reads a player's name only from `hello`.
changedElsewhere.on(() => socket.connect());

document.body.append(...noticeRegions);
startRouter();
startTurnAlerts(app);
keepAwakeInMatches(app);
keepUpToDate(app);
draw();
socket.connect();
if (parent !== window) talkToHost();
if (tabStorage.get("signed-out")) toast(t("net.signedOut"));
tabStorage.set("signed-out", null);
