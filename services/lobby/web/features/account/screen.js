/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { Membership } from "../../net/http.js" */
/** @import { Player } from "../../net/protocol.js" */
/** @import { Child } from "../../ui/dom.js" */
import { serverHas } from "../../lib/config.js";
import { formatDateAndTime, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { send } from "../../net/api.js";
import { ownToken, platformToken, storedGuestToken, switchPlayer } from "../../net/identity.js";
import { el, setChildren } from "../../ui/dom.js";
import { hostLogin } from "../../ui/host-login.js";
import { errorMessage } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { dataCard } from "./data-card.js";
import { card } from "./form.js";
import { loginCard, nextUrl } from "./login-card.js";
import { logoutCard } from "./logout-card.js";
import { passwordCard, recoveryCard } from "./password-cards.js";

/**
 * Shows the forms to register and log in, and lets a player look after their account and data. It
 * also replaces other screens while the player must log in, or is banned.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  root.className = "records-page narrow";
  /** @type {string | null} */
  let drawnFor = null;

  function draw() {
    const { blockedBy, isShutOut } = app.socket;
    const { player } = app.account;
    const state = isShutOut ? blockedBy : player && `${player.name} ${player.account}`;
    if (!state || state === drawnFor) return;
    drawnFor = state;
    if (blockedBy === "banned") setChildren(root, ...bannedPage(app));
    else if (isShutOut || !player) setChildren(root, ...loginPage(app));
    else setChildren(root, ...ownPage(app, player));
  }

  app.account.changed.on(draw, signal);
  app.socket.statusChanged.on(draw, signal);
  draw();
}

/** @type {(title: StringKey, ...lines: Child[]) => HTMLElement} */
const head = (title, ...lines) =>
  el(
    "div",
    { class: "records-head" },
    el("h1", {}, t(title)),
    ...lines.map((line) => line && el("p", {}, line)),
  );

const loginAtHost = () => hostLogin(new URL(nextUrl(), location.href).pathname);

/** @param {App} app */
function loginPage(app) {
  const playAsGuest = () => switchPlayer(storedGuestToken(), nextUrl());
  return [
    head(
      platformToken() ? "account.expired" : "account.enter",
      serverHas("platform") && t("account.fromPlatform"),
    ),
    loginAtHost(),
    serverHas("passwords") && loginCard(app),
    !!platformToken() &&
      serverHas("guests") &&
      el("button", { class: "button", onclick: playAsGuest }, t("account.asGuest")),
  ];
}

/** @param {App} app */
const bannedPage = (app) => [
  head("account.banned"),
  withDetails((details) => [
    card(
      "account.banned.why",
      details.ban_reason
        ? el("blockquote", { dir: "auto" }, details.ban_reason)
        : el("p", {}, t("account.banned.unexplained")),
      !!details.banned_until_ms &&
        el(
          "p",
          {},
          t("account.banned.until", { date: formatDateAndTime(details.banned_until_ms) }),
        ),
    ),
    dataCard(details),
    !!details.player.account && logoutCard(app),
  ]),
];

/**
 * @param {App} app
 * @param {Player} player
 */
function ownPage(app, player) {
  const maySignUp = !player.account && serverHas("passwords");
  if (!serverHas("records")) return [head("account.title", t("error.no_database"))];
  return [
    head(maySignUp ? "account.enter" : "account.title", !!player.account && nameLink(player)),
    !player.account && loginAtHost(),
    maySignUp && loginCard(app),
    !!player.account && logoutCard(app),
    withDetails((details) => [
      details.moderator &&
        el("a", { class: "button", href: pathTo("moderation") }, t("moderation.title")),
      ...(details.has_password && serverHas("passwords")
        ? [recoveryCard(details.has_recovery_code), passwordCard(app)]
        : []),
      dataCard(details),
    ]),
  ];
}

/**
 * Builds the cards that depend on what the server keeps about the player. They come last on the
 * page, so that nothing moves when they arrive.
 * @param {(details: Membership) => Child[]} build
 */
function withDetails(build) {
  const root = el("div", { class: "cards" });
  async function load() {
    try {
      setChildren(root, ...build(await send("GET", "/me", ownToken())));
    } catch (error) {
      const retry = el("button", { class: "button", onclick: load }, t("net.retry"));
      setChildren(root, card("account.data", el("p", {}, errorMessage(error)), retry));
    }
  }
  load();
  return root;
}
