/** @import { Child } from "../dom.js" */
/** @import { Key } from "../text.js" */
import { el, setAttribute, setText } from "../dom.js";
import { refusedAs } from "../net/refusal.js";
import { explain, t } from "../text.js";

let fieldsMade = 0;

/**
 * @param {Key} label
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
 * A form that is sent once at a time, and says why it was refused.
 * @param {{ label: Key, tone?: string, unauthorized?: Key }} button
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
        unauthorized && refusedAs(error, "unauthorized") ? t(unauthorized) : explain(error),
      );
    }
    setAttribute(button, "aria-disabled", false);
  }

  return el("form", { onsubmit: submit }, ...content, problem, button);
}
