/** @import { Child } from "./dom.js" */
import { t } from "../lib/i18n.js";
import { navigated } from "../lib/router.js";
import { el, setAttribute, setChildren, setText } from "./dom.js";
import { icon } from "./icon.js";
import { errorMessage } from "./notices.js";

/** Opens a modal dialog. Escape, its button, a click outside it and a change of screen close it. */
export function openDialog() {
  const closed = new AbortController();
  /** @type {HTMLDialogElement} */
  const root = el("dialog", {
    "aria-labelledby": "dialog-title",
    onmousedown: (/** @type {Event} */ event) => event.target === root && close(),
    onclose: close,
  });

  function close() {
    root.close();
    root.remove();
    closed.abort();
  }

  navigated.on(close, closed.signal);
  document.body.append(root);

  return {
    root,
    close,
    signal: closed.signal,
    /**
     * @param {string} title
     * @param {Child[]} content
     */
    show(title, ...content) {
      const dismiss = el(
        "button",
        { class: "icon-button", "aria-label": t("dialog.close"), onclick: close },
        icon("close"),
      );
      const head = el(
        "div",
        { class: "sheet-head" },
        el("h2", { id: "dialog-title" }, title),
        dismiss,
      );
      setChildren(root, el("div", { class: "sheet" }, head, ...content));
      if (!root.open) root.showModal();
    },
  };
}

/**
 * Asks for confirmation of an action that cannot be undone. The safe answer has the focus. The
 * dialog stays open until the action has succeeded, and says why if it fails.
 * @param {{ title: string, question: string, no: string, yes: string }} labels
 * @param {(signal: AbortSignal) => Promise<unknown>} proceed its signal is aborted if the player
 *   closes the dialog
 * @param {AbortSignal} [signal] closes the dialog when the question no longer applies
 */
export function confirmAction({ title, question, no, yes }, proceed, signal) {
  const dialog = openDialog();
  signal?.addEventListener("abort", dialog.close, { signal: dialog.signal });
  const problem = el("p", { class: "problem", role: "alert" });
  const confirm = el("button", { class: "button danger", onclick: agree }, yes);

  async function agree() {
    if (confirm.ariaBusy === "true") return;
    setAttribute(confirm, "aria-busy", true);
    await proceed(dialog.signal).then(dialog.close, (error) =>
      setText(problem, errorMessage(error)),
    );
    setAttribute(confirm, "aria-busy", false);
  }

  const refuse = el("button", { class: "button", onclick: dialog.close }, no);
  dialog.show(
    title,
    el("p", {}, question),
    el("div", { class: "actions" }, refuse, confirm),
    problem,
  );
  refuse.focus();
}
