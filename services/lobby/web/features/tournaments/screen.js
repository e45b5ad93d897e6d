/** @import { ScreenContext } from "../../app/screens.js" */
import { t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { hasErrorCode } from "../../net/request-error.js";
import { getByCode } from "../../net/tournaments.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { errorMessage } from "../../ui/notices.js";
import { tournamentList } from "../tournament-list/list.js";
import { openPlanForm } from "./plan-form.js";

/**
 * Shows the ways into a tournament: by its code, by hosting one, or from the public list.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  root.className = "records-page narrow";
  setChildren(
    root,
    el(
      "div",
      { class: "records-head" },
      el("h1", {}, t("tournaments.title")),
      el("p", {}, t("hub.pitch")),
    ),
    codeForm(signal),
    el(
      "button",
      { class: "button", onclick: () => openPlanForm(app) },
      icon("trophy"),
      t("hub.host"),
    ),
    tournamentList({ title: t("hub.public"), limit: Infinity }, signal),
  );
}

/** @param {AbortSignal} signal */
function codeForm(signal) {
  const input = el("input", {
    id: "code",
    type: "text",
    required: true,
    maxlength: 40,
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
    enterkeyhint: "go",
  });
  const button = el("button", { class: "button primary" }, t("hub.go"));
  const problem = el("p", { class: "problem", role: "alert" });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    setAttribute(button, "aria-busy", true);
    try {
      const { id } = await getByCode(input.value);
      if (!signal.aborted) navigate(pathTo("tournament", id));
    } catch (error) {
      setText(problem, hasErrorCode(error, "not_found") ? t("hub.unknown") : errorMessage(error));
    }
    setAttribute(button, "aria-busy", false);
  }

  return el(
    "form",
    { class: "card code-form", onsubmit: submit },
    el("label", { for: "code" }, t("hub.code")),
    el("div", { class: "field" }, input, button),
    problem,
  );
}
