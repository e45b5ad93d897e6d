/** @import { Child } from "../dom.js" */
/** @import { Player } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
/** @import { Key } from "../text.js" */
import { el, fill } from "../dom.js";
import { has } from "../features.js";
import { send } from "../net/api.js";
import { become, keepToken, storedToken } from "../net/identity.js";
import { choice } from "../parts/choice.js";
import { openDialog } from "../parts/dialog.js";
import { complain, toast } from "../parts/notices.js";
import { loading } from "../parts/placeholder.js";
import { nameLink } from "../parts/player.js";
import { field, form } from "../records/form.js";
import { device } from "../storage.js";
import { t } from "../text.js";

/** @type {(title: Key, ...content: Child[]) => HTMLElement} */
const card = (title, ...content) =>
  el("section", { class: "card panel" }, el("h2", {}, t(title)), ...content);

/**
 * Registering and logging in, and for a player what they can do about their own data.
 * It also stands in for any screen while the server lets nobody in without a login.
 * @param {Session} session
 * @param {string} _id
 * @param {AbortSignal} signal
 */
export function screen(session, _id, signal) {
  const root = el("div", { class: "records-page narrow" }, loading());
  /** @type {string | null} */
  let drawnFor = null;

  function draw() {
    const mustLogIn = session.socket.obstacle === "login";
    const player = mustLogIn ? null : session.player;
    const who = `${player?.id} ${player?.account}`;
    if ((!player && !mustLogIn) || who === drawnFor) return;
    drawnFor = who;
    const title =
      player?.account || (player && !has("passwords")) ? "account.title" : "account.enter";
    fill(
      root,
      el(
        "div",
        { class: "records-head" },
        el("h1", {}, t(title)),
        player?.account ? el("p", {}, nameLink(player)) : null,
        !has("records") && el("p", {}, t("error.no_database")),
        mustLogIn && has("platform") && el("p", {}, t("account.fromPlatform")),
      ),
      !player?.account && has("passwords") && entrance(player),
      ...(player && has("records") ? own(session, player) : []),
    );
  }

  session.changed.on(draw, signal);
  draw();
  return root;
}

/** @param {Player | null} guest */
function entrance(guest) {
  const place = el("div");
  const onward = location.pathname === "/account" ? "/" : location.pathname;

  /** @param {"register" | "logIn"} way */
  function show(way) {
    const isNew = way === "register";
    const name = field("account.name", "username");
    const password = field(
      isNew ? "account.choosePassword" : "account.password",
      isNew ? "new-password" : "current-password",
    );
    async function enter() {
      const login = { name: name.input.value, password: password.input.value };
      const [path, token] = isNew ? ["/accounts", guest && storedToken()] : ["/tokens", null];
      become((await send("POST", path, token, login)).token, onward);
    }
    const why = isNew
      ? guest
        ? "account.why.guest"
        : "account.why"
      : guest && "account.leavesGuest";
    const button = /** @type {const} */ ({
      label: `account.${way}`,
      unauthorized: isNew ? undefined : "account.wrongLogin",
    });
    fill(place, form(button, enter, name.root, password.root, why && el("p", {}, t(why))));
  }

  show("register");
  const ways = choice(
    t("account.way"),
    [
      ["register", t("account.new")],
      ["logIn", t("account.known")],
    ],
    "register",
    show,
  );
  return el("section", { class: "card panel" }, ways, place);
}

/**
 * @param {Session} session
 * @param {Player} player
 */
function own(session, player) {
  const password = el("div", { hidden: true });
  const logOut = el(
    "button",
    { class: "button", onclick: () => become(null, "/") },
    t("account.logOut"),
  );
  // A failure here shows again in whatever the player then asks for.
  const hasPassword = send("GET", "/me", storedToken()).then(
    (me) => me.has_password,
    () => !!player.account,
  );
  hasPassword.then((yes) => {
    if (!yes || !has("passwords")) return;
    password.hidden = false;
    fill(password, passwordCard(session));
  });
  const actions = el(
    "div",
    { class: "actions" },
    el(
      "button",
      { class: "button", onclick: () => download().catch(complain) },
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

/** @param {Session} session */
function passwordCard(session) {
  const old = field("account.password", "current-password");
  const chosen = field("account.newPassword", "new-password");
  async function change() {
    const body = { password: old.input.value, new_password: chosen.input.value };
    // The server is about to close our socket, whose token it revokes.
    await session.socket.without(async () =>
      keepToken((await send("PUT", "/me/password", storedToken(), body)).token),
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
  async function erase() {
    await send("POST", "/me/delete", storedToken(), { password: password.input.value });
    device.set("name", null);
    become(null, "/");
  }
  const question = el("p", {}, t("account.delete.what"));
  const content = form(
    { label: "account.delete.yes", tone: "danger" },
    erase,
    question,
    hasPassword && password.root,
  );
  openDialog().show(t("account.delete"), el("div", { class: "erasure" }, content));
}
