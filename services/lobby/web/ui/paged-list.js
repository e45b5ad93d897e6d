import { t } from "../lib/i18n.js";
import { remember, remembered } from "../lib/router.js";
import { el, setChildren, setText } from "./dom.js";
import { errorMessage } from "./notices.js";

/**
 * Builds a list that loads its first page at once, and each further page on request. If the player
 * comes back to it, it loads as many pages as they had.
 * @template Cursor
 * @param {string} name tells the list from any other that this screen can show
 * @param {(cursor: Cursor | undefined) => Promise<{ rows: HTMLElement[], next: Cursor | null }>} load
 * @param {string} emptyText what to say if there are no rows at all
 */
export function pagedList(name, load, emptyText) {
  const list = el("ol");
  const note = el("p", { class: "empty", role: "status" }, t("net.loading"));
  const more = el("button", { class: "more link", hidden: true, onclick: loadNextPage });
  const pagesBefore = remembered(`pages.${name}`) ?? 1;
  let pages = 0;
  /** @type {Cursor | undefined} */
  let cursor;

  async function loadNextPage() {
    if (list.ariaBusy === "true") return;
    list.ariaBusy = "true";
    try {
      do addPage(await load(cursor));
      while (pages < pagesBefore && cursor !== undefined);
    } catch (error) {
      more.hidden = false;
      setText(more, t("net.retry"));
      setChildren(note, errorMessage(error));
    }
    list.ariaBusy = "false";
  }

  /** @param {Awaited<ReturnType<typeof load>>} page */
  function addPage({ rows, next }) {
    list.append(...rows);
    // The focus moves to the first new row, because the button may be about to be hidden.
    if (document.activeElement === more) rows[0]?.querySelector("a")?.focus();
    if (++pages > pagesBefore && list.isConnected) remember(`pages.${name}`, pages);
    cursor = next ?? undefined;
    more.hidden = next === null;
    setText(more, t("records.more"));
    setChildren(note, !list.hasChildNodes() && emptyText);
  }

  loadNextPage();
  return el("div", {}, list, note, more);
}
