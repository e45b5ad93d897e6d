/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { Player } from "../../net/protocol.js" */
/** @import { Child } from "../../ui/dom.js" */
import { serverHas } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { send } from "../../net/api.js";
import { storeToken, storedToken, switchPlayer } from "../../net/identity.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setChildren } from "../../ui/dom.js";
import { showError, toast } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { field, form } from "./form.js";

/** @type {(title: StringKey, ...content: Child[]) => HTMLElement} */
const card = (title, ...content) =>
  el("section", { class: "card panel" }, el("h2", {}, t(title)), ...content);

/**
 * Shows the forms to register and log in, and lets a player export or delete their data. It also
 * replaces other screens while the server requires a login.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  root.className = "records-page narrow";
  /** @type {string | null} */
  let drawnFor = null;

  function draw() {
    const mustLogIn = app.socket.blockedBy === "login";
    const player = mustLogIn ? null : app.account.player;
    const who = `${player?.id} ${player?.account}`;
    if ((!player && !mustLogIn) || who === drawnFor) return;
    drawnFor = who;
    const title =
      player?.account || (player && !serverHas("passwords")) ? "account.title" : "account.enter";
    setChildren(
      root,
      el(
        "div",
        { class: "records-head" },
        el("h1", {}, t(title)),
        player?.account ? el("p", {}, nameLink(player)) : null,
        !serverHas("records") && el("p", {}, t("error.no_database")),
        mustLogIn && serverHas("platform") && el("p", {}, t("account.fromPlatform")),
      ),
      !player?.account && serverHas("passwords") && loginCard(player),
      ...(player && serverHas("records") ? dataCards(app, player) : []),
    );
  }

  app.account.changed.on(draw, signal);
  draw();
}

/** @param {Player | null} guest */
function loginCard(guest) {
  const formSlot = el("div");
  const nextUrl =
    location.pathname === pathTo("account") ? pathTo("lobby") : location.pathname + location.search;

  /** @param {"register" | "logIn"} mode */
  function show(mode) {
    const isNew = mode === "register";
    const name = field("account.name", "username");
    const password = field(
      isNew ? "account.choosePassword" : "account.password",
      isNew ? "new-password" : "current-password",
    );
    async function enter() {
      const login = { name: name.input.value, password: password.input.value };
      const [path, token] = isNew ? ["/accounts", guest && storedToken()] : ["/tokens", null];
      switchPlayer((await send("POST", path, token, login)).token, nextUrl);
    }
    const why = isNew
      ? guest
        ? "account.why.guest"
        : "account.why"
      : guest && "account.leavesGuest";
    const button = /** @type {const} */ ({
      label: `account.${mode}`,
      unauthorized: isNew ? undefined : "account.wrongLogin",
    });
    setChildren(
      formSlot,
      form(button, enter, name.root, password.root, why && el("p", {}, t(why))),
    );
  }

  show("register");
  const modes = choice(
    t("account.way"),
    [
      ["register", t("account.new")],
      ["logIn", t("account.known")],
    ],
    "register",
    show,
  );
  return el("section", { class: "card panel" }, modes, formSlot);
}

/**
 * @param {App} app
 * @param {Player} player
 */
function dataCards(app, player) {
  const password = el("div", { hidden: true });
  const logOut = el(
    "button",
    { class: "button", onclick: () => switchPlayer(null, pathTo("lobby")) },
    t("account.logOut"),
  );
  // If this request fails, we assume that an account has a password and a guest has none.
  const hasPassword = send("GET", "/me", storedToken()).then(
    (me) => me.has_password,
    () => !!player.account,
  );
  hasPassword.then((yes) => {
    if (!yes || !serverHas("passwords")) return;
    password.hidden = false;
    setChildren(password, passwordCard(app));
  });
  const actions = el(
    "div",
    { class: "actions" },
    el(
      "button",
      { class: "button", onclick: () => download().catch(showError) },
      t("account.export"),
    ),
    el(
      "button",
      { class: "button", onclick: async () => askToDelete(await hasPassword) },
      t("account.delete"),
    ),
  );
  return [
    password,
    card("account.data", el("p", {}, t("account.data.what")), actions),
    !!player.account && logOut,
  ];
}

/** @param {App} app */
function passwordCard(app) {
  const old = field("account.password", "current-password");
  const chosen = field("account.newPassword", "new-password");
  async function change() {
    const body = { password: old.input.value, new_password: chosen.input.value };
    // The server revokes the old token and closes its sockets, so we disconnect first.
    await app.socket.whileDisconnected(async () =>
      storeToken((await send("PUT", "/me/password", storedToken(), body)).token),
    );
    old.input.value = chosen.input.value = "";
    toast(t("account.changed"));
  }
  return card(
    "account.change",
    form(
      { label: "account.change" },
      change,
      old.root,
      chosen.root,
      el("p", {}, t("account.change.what")),
    ),
  );
}

async function download() {
  const { next, ...all } = await send("GET", "/me/export", storedToken());
  for (let before = next; before;) {
    const page = await send("GET", `/me/export?before=${before}`, storedToken());
    all.matches.push(...page.matches);
    before = page.next;
  }
  const href = URL.createObjectURL(
    new Blob([JSON.stringify(all, null, 2)], { type: "application/json" }),
  );
  el("a", { href, download: "picas.json" }).click();
}

/** @param {boolean} hasPassword */
function askToDelete(hasPassword) {
  const password = field("account.password", "current-password");
  async function deleteAccount() {
    await send("POST", "/me/delete", storedToken(), { password: password.input.value });
    deviceStorage.set("name", null);
    switchPlayer(null, pathTo("lobby"));
  }
  const question = el("p", {}, t("account.delete.what"));
  const content = form(
    { label: "account.delete.yes", tone: "danger" },
    deleteAccount,
    question,
    hasPassword && password.root,
  );
  openDialog().show(t("account.delete"), el("div", { class: "deletion" }, content));
}
