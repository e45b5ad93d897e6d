/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { Child } from "../../ui/dom.js" */
import { t } from "../../lib/i18n.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";

let fieldsMade = 0;

/**
 * @param {StringKey} label
 * @param {"username" | "current-password" | "new-password"} autocomplete
 */
export function field(label, autocomplete) {
  const id = `field-${++fieldsMade}`;
  const type = autocomplete === "username" ? "text" : "password";
  const input = el("input", {
    id,
    type,
    autocomplete,
    autocapitalize: "none",
    spellcheck: "false",
  });
  return { input, root: el("div", {}, el("label", { for: id }, t(label)), input) };
}

/**
 * Builds a form that ignores a submit while one is in progress, and shows the error if it fails.
 * @param {{ label: StringKey, tone?: string, unauthorized?: StringKey }} button
 * @param {() => Promise<unknown>} action
 * @param {Child[]} content
 */
export function form({ label, tone = "primary", unauthorized }, action, ...content) {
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
      setText(
        problem,
        unauthorized && hasErrorCode(error, "unauthorized") ? t(unauthorized) : errorMessage(error),
      );
    }
    setAttribute(button, "aria-disabled", false);
  }

  return el("form", { onsubmit: submit }, ...content, problem, button);
}
