// The entry point. It connects the socket, the state, the router and the screens.

import { header } from "./app/header.js";
import { loadScreen, prefetchScreen, showScreen } from "./app/screens.js";
import { createApp } from "./app/state.js";
import { startTurnAlerts } from "./app/turn-alerts.js";
import { SOCKET_URL } from "./lib/config.js";
import { hasStrings, loadStrings, t } from "./lib/i18n.js";
import { language, theme } from "./lib/preferences.js";
import { currentRoute, navigate, navigated, pathTo, startRouter } from "./lib/router.js";
import { Socket } from "./net/socket.js";
import { el } from "./ui/dom.js";
import { noticeRegions, toast } from "./ui/notices.js";

const RETRY_MS = 2000;

const socket = new Socket(SOCKET_URL);
const app = createApp(socket);
/** This is aborted when the player leaves the screen, which ends its timers and subscriptions. */
let onScreen = new AbortController();

/** Replaces the header and the screen with those of the current route, and returns the screen. */
function draw() {
  onScreen.abort();
  onScreen = new AbortController();
  const { signal } = onScreen;
  const { name: requested, params, query } = currentRoute();
  const name = socket.blockedBy === "login" && requested !== "rules" ? "account" : requested;
  if (name !== "rules" && params.match !== app.rematch.undecidedId) app.rematch.declineUndecided();
  if (name !== requested || !params.match) app.matches.hide();

  const root = el("main", { class: "centred" });
  const parts = [header(app, signal), root];
  showScreen(name, { root, app, params, query, signal });
  document.documentElement.lang = language.value;
  document.body.prepend(...parts);
  signal.addEventListener("abort", () => parts.forEach((part) => part.remove()));
  return root;
}

/** Nothing can be drawn without these strings, not even an error, so this retries until it has them. */
async function loadSharedStrings() {
  while (!hasStrings(["ui"])) {
    await loadStrings(["ui"]).catch(() => new Promise((resolve) => setTimeout(resolve, RETRY_MS)));
  }
}

const applyTheme = () => (document.documentElement.dataset.theme = theme.value);

function wake() {
  if (document.hidden) return;
  socket.wake();
  app.matches.refresh();
}

navigated.on(() => {
  // As after a real page load, the focus and the scroll position go back to the top.
  const root = draw();
  root.tabIndex = -1;
  root.focus({ preventScroll: true });
  scrollTo(0, 0);
});
language.changed.on(draw);
theme.changed.on(applyTheme);
socket.statusChanged.on(() => socket.blockedBy === "login" && draw());
socket.signedOut.on(() => toast(t("net.signedOut")));

// A match can start at any moment, and the player's clock would run while its screen loaded.
app.welcomed.on(() => prefetchScreen("match"));
app.matches.started.on(({ match, isNew }) => {
  const { name } = currentRoute();
  const path = pathTo("match", match.id);
  // A player who opens the rules during a match is left there to read them.
  if (path === location.pathname || (name === "rules" && !isNew)) return;
  navigate(path, { replace: name === "invite" });
});
app.matches.endedWhileAway.on((id) => {
  if (currentRoute().name === "lobby") navigate(pathTo("match", id));
});

applyTheme();
// The page has preloaded the first screen, so waiting for it costs little and avoids a flash of the
// loading message. If it fails, `showScreen` reports that.
await Promise.all([loadSharedStrings(), loadScreen(currentRoute().name).catch(() => {})]);

document.addEventListener("visibilitychange", wake);
addEventListener("online", wake);
addEventListener("offline", () => socket.wake());

document.body.append(...noticeRegions);
startRouter();
startTurnAlerts(app);
draw();
socket.connect();
