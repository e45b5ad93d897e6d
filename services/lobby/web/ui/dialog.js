/** @import { Child } from "./dom.js" */
import { t } from "../lib/i18n.js";
import { navigated } from "../lib/router.js";
import { el, setChildren } from "./dom.js";
import { icon } from "./icon.js";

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
 * Asks for confirmation of an action that cannot be undone. The safe answer has the focus.
 * @param {{ title: string, question: string, no: string, yes: string }} labels
 * @param {() => void} proceed
 * @param {AbortSignal} signal closes the dialog when the question no longer applies
 */
export function confirmAction({ title, question, no, yes }, proceed, signal) {
  const dialog = openDialog();
  signal.addEventListener("abort", dialog.close, { signal: dialog.signal });
  function agree() {
    dialog.close();
    proceed();
  }
  dialog.show(
    title,
    el("p", {}, question),
    el(
      "div",
      { class: "actions" },
      el("button", { class: "button", autofocus: true, onclick: dialog.close }, no),
      el("button", { class: "button danger", onclick: agree }, yes),
    ),
  );
}
