// Wires the socket, the session and the screens together.

import { startBell } from "./match/bell.js";
import { Socket } from "./net/socket.js";
import { header } from "./parts/header.js";
import { noticeRegions, toast } from "./parts/notices.js";
import { language, theme } from "./preferences.js";
import { matchPath, navigate, navigated, route, startRouter } from "./router.js";
import { deferredScreen } from "./screens/deferred.js";
import { inviteScreen } from "./screens/invite.js";
import { lobbyScreen } from "./screens/lobby.js";
import { matchScreen } from "./screens/match.js";
import { rulesScreen } from "./screens/rules.js";
import { Session } from "./session.js";
import { t } from "./text.js";

/** @typedef {(session: Session, id: string, signal: AbortSignal) => Node} DeferredScreen */

function socketUrl() {
  const given = document.querySelector("meta[name=socket-url]")?.getAttribute("content");
  return given || `${location.origin.replace(/^http/, "ws")}/ws/v1`;
}

const socket = new Socket(socketUrl());
const session = new Session(socket);
/** Aborted when the screen is left, which ends its timers and subscriptions. */
let showing = new AbortController();

/** @param {AbortSignal} signal */
function buildScreen(signal) {
  const { screen: wanted, id } = route();
  const screen = socket.obstacle === "login" && wanted !== "rules" ? "account" : wanted;
  if (screen !== "rules" && id !== session.lingering) session.moveOn();
  if (screen === "match") return matchScreen(session, id, signal);
  /** @type {(sheet: string, code: Promise<{ screen: DeferredScreen }>) => HTMLElement} */
  const deferred = (sheet, code) =>
    deferredScreen(sheet, code, (loaded) => loaded.screen(session, id, signal), signal);
  if (screen === "review") return deferred("review", import("./screens/review.js"));
  session.hide();
  if (screen === "account") return deferred("records", import("./screens/account.js"));
  if (screen === "profile") return deferred("records", import("./screens/profile.js"));
  if (screen === "leaderboard") return deferred("records", import("./screens/leaderboard.js"));
  if (screen === "invite") return inviteScreen(session, id, signal);
  return screen === "rules" ? rulesScreen() : lobbyScreen(session, signal);
}

function draw() {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const parts = [header(session, signal), buildScreen(signal)];
  document.documentElement.lang = language.value;
  document.body.prepend(...parts);
  signal.addEventListener("abort", () => parts.forEach((part) => part.remove()));
  return parts[1];
}

const applyTheme = () => (document.documentElement.dataset.theme = theme.value);

function wake() {
  if (document.hidden) return;
  socket.wake();
  session.refresh();
}

navigated.on(() => {
  // As after a real page load, reading starts again from the top.
  const main = draw();
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
language.changed.on(draw);
theme.changed.on(applyTheme);
socket.statusChanged.on(() => socket.obstacle === "login" && draw());
socket.signedOut.on(() => toast(t("net.signedOut")));

session.seated.on(({ match, fresh }) => {
  const { screen } = route();
  // Someone who opens the rules in the middle of a match means to read them.
  if (fresh || screen !== "rules") navigate(matchPath(match.id), { replace: screen === "invite" });
});
session.missedEnd.on((id) => route().screen === "lobby" && navigate(matchPath(id)));

document.addEventListener("visibilitychange", wake);
addEventListener("online", wake);
addEventListener("offline", () => socket.wake());

document.body.append(...noticeRegions);
applyTheme();
startRouter();
startBell(session);
draw();
socket.connect();
