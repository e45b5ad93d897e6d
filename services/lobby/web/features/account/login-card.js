// The forms to sign up, to log in, and to replace a forgotten password.

/** @import { App } from "../../app/state.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { attempt, send } from "../../net/api.js";
import { formerGuest, ownToken, storedGuestToken, switchPlayer } from "../../net/identity.js";
import { RequestError, hasErrorCode } from "../../net/request-error.js";
import { choice } from "../../ui/choice.js";
import { el, setChildren } from "../../ui/dom.js";
import { keepRecoveryCode } from "../../ui/recovery-code.js";
import { field, form, newPasswordField, passwordField } from "./form.js";
import { askIfPlaying } from "./leave-match.js";

/** Returns the address that the player was on their way to. It is never on another site. */
export function nextUrl() {
  if (location.pathname !== pathTo("account")) return location.pathname + location.search;
  const next = new URLSearchParams(location.search).get("next") ?? "";
  return next.startsWith("/") ? location.origin + next : pathTo("lobby");
}

/** @param {{ token: string, recovery_code?: string }} credentials */
function enter({ token, recovery_code }) {
  switchPlayer(token, nextUrl());
  if (recovery_code) keepRecoveryCode(recovery_code);
}

/**
 * Sends a form that takes no token, for which `unauthorized` means that its fields are wrong.
 * @param {string} path
 * @param {object} body
 * @param {"wrong_login" | "wrong_recovery_code"} refusal
 * @param {AbortSignal} [signal]
 */
const submit = (path, body, refusal, signal) =>
  attempt(path, null, { ...body, guest_token: formerGuest() }, signal).then(enter, (error) => {
    throw hasErrorCode(error, "unauthorized") ? new RequestError(refusal) : error;
  });

/** @param {App} app */
export function loginCard(app) {
  const slot = el("div");
  // This field is shared, so that a name stays typed when the player changes forms.
  const name = field("account.name", "username");
  // After a platform's token was refused the page has none, but the device may still have a guest's.
  const guest = () => ownToken() ?? storedGuestToken();
  const leavesGuest = () => !!guest() && el("p", {}, t("account.leavesGuest"));

  function registration() {
    const password = newPasswordField("account.choosePassword", () => name.input.value);
    const login = () => ({ name: name.input.value, password: password.input.value });
    return form(
      { label: "account.register" },
      async () => enter(await send("POST", "/accounts", guest(), login())),
      name.root,
      password.root,
      el("p", {}, t(guest() ? "account.why.guest" : "account.why")),
    );
  }

  function login() {
    const password = passwordField("account.password");
    const logIn = (/** @type {AbortSignal | undefined} */ signal) =>
      submit(
        "/tokens",
        { name: name.input.value, password: password.input.value, even_if_banned: true },
        "wrong_login",
        signal,
      );
    function forgot() {
      setChildren(slot, recovery());
      name.input.focus();
    }
    return form(
      { label: "account.logIn" },
      () => askIfPlaying(app, "account.logIn", logIn),
      name.root,
      password.root,
      el("button", { type: "button", class: "link", onclick: forgot }, t("account.forgot")),
      leavesGuest(),
    );
  }

  function recovery() {
    const code = field("account.code", "off");
    const password = newPasswordField("account.newPassword", () => name.input.value);
    const recover = (/** @type {AbortSignal | undefined} */ signal) =>
      submit(
        "/recoveries",
        {
          name: name.input.value,
          recovery_code: code.input.value,
          new_password: password.input.value,
        },
        "wrong_recovery_code",
        signal,
      );
    const back = () => setChildren(slot, login());
    return form(
      { label: "account.recover" },
      () => askIfPlaying(app, "account.recover", recover),
      el("p", {}, t("account.recover.how")),
      name.root,
      code.root,
      password.root,
      el("button", { type: "button", class: "link", onclick: back }, t("account.remembered")),
      leavesGuest(),
    );
  }

  setChildren(slot, registration());
  const forms = choice(
    t("account.way"),
    [
      [registration, t("account.new")],
      [login, t("account.known")],
    ],
    registration,
    (build) => setChildren(slot, build()),
  );
  return el("section", { class: "card panel" }, forms, slot);
}
