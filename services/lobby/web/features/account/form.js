/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { Child } from "../../ui/dom.js" */
import { t } from "../../lib/i18n.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { errorMessage } from "../../ui/notices.js";
import { isGuessable } from "./guessable.js";

/** The server refuses a shorter password, which its own message explains. */
const MIN_PASSWORD_LENGTH = 8;

let fieldsMade = 0;

/** @type {(title: StringKey, ...content: Child[]) => HTMLElement} */
export const card = (title, ...content) =>
  el("section", { class: "card panel" }, el("h2", {}, t(title)), ...content);

/**
 * @param {StringKey} label
 * @param {"username" | "off" | "current-password" | "new-password"} autocomplete
 */
export function field(label, autocomplete) {
  const id = `field-${++fieldsMade}`;
  const input = el("input", {
    id,
    type: "text",
    autocomplete,
    autocapitalize: "none",
    autocorrect: "off",
    spellcheck: "false",
  });
  const row = el("div", { class: "field" }, input);
  return { input, row, root: el("div", {}, el("label", { for: id }, t(label)), row) };
}

/**
 * Builds a field for a password, with a button that shows it.
 * @param {StringKey} label
 * @param {"current-password" | "new-password"} [autocomplete]
 */
export function passwordField(label, autocomplete = "current-password") {
  const made = field(label, autocomplete);
  const toggle = el("button", {
    type: "button",
    class: "icon-button",
    "aria-label": t("account.showPassword"),
    title: t("account.showPassword"),
    onclick: () => show(made.input.type === "password"),
  });
  /** @param {boolean} isShown */
  function show(isShown) {
    made.input.type = isShown ? "text" : "password";
    setAttribute(toggle, "aria-pressed", isShown);
    setChildren(toggle, icon(isShown ? "eyeShut" : "eye"));
  }
  show(false);
  made.row.append(toggle);
  return made;
}

/**
 * Builds a field for choosing a password, which warns of one that is easy to guess.
 * @param {StringKey} label
 * @param {() => string} name the account's name
 */
export function newPasswordField(label, name) {
  const made = passwordField(label, "new-password");
  const warning = el("p", { class: "warning", id: `${made.input.id}-warning`, role: "status" });
  setAttribute(made.input, "aria-describedby", warning.id);
  made.input.addEventListener("input", () => {
    const { value } = made.input;
    const isWeak = value.length >= MIN_PASSWORD_LENGTH && isGuessable(value, name());
    setText(warning, isWeak ? t("account.guessable") : "");
  });
  made.root.append(warning);
  return made;
}

/**
 * Builds a form that ignores a submit while one is in progress, and shows the error if it fails.
 * @param {{ label: StringKey, tone?: string }} button
 * @param {() => Promise<unknown>} action
 * @param {Child[]} content
 */
export function form({ label, tone = "primary" }, action, ...content) {
  const problem = el("p", { class: "problem", role: "alert" });
  const button = el("button", { class: `button ${tone}` }, t(label));

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    setAttribute(button, "aria-disabled", true);
    setText(problem, "");
    try {
      await action();
    } catch (error) {
      setText(problem, errorMessage(error));
    }
    setAttribute(button, "aria-disabled", false);
  }

  return el("form", { onsubmit: submit }, ...content, button, problem);
}
