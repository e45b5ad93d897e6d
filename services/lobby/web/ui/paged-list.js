import { t } from "../lib/i18n.js";
import { el, setChildren, setText } from "./dom.js";
import { errorMessage } from "./notices.js";

/**
 * Builds a list that loads its first page at once, and each further page on request.
 * @template Cursor
 * @param {(cursor: Cursor | undefined) => Promise<{ rows: HTMLElement[], next: Cursor | null }>} load
 * @param {string} emptyText what to say if there are no rows at all
 */
export function pagedList(load, emptyText) {
  const list = el("ol");
  const note = el("p", { class: "empty", role: "status" }, t("net.loading"));
  const more = el("button", { class: "more link", hidden: true, onclick: loadNextPage });
  /** @type {Cursor | undefined} */
  let cursor;

  async function loadNextPage() {
    if (list.ariaBusy === "true") return;
    list.ariaBusy = "true";
    try {
      const { rows, next } = await load(cursor);
      list.append(...rows);
      // The focus moves to the first new row, because the button may be about to be hidden.
      if (document.activeElement === more) rows[0]?.querySelector("a")?.focus();
      cursor = next ?? undefined;
      more.hidden = next === null;
      setText(more, t("records.more"));
      setChildren(note, !list.hasChildNodes() && emptyText);
    } catch (error) {
      more.hidden = false;
      setText(more, t("net.retry"));
      setChildren(note, errorMessage(error));
    }
    list.ariaBusy = "false";
  }

  loadNextPage();
  return el("div", {}, list, note, more);
}
