import { el, fill, setText } from "../dom.js";
import { explain, t } from "../text.js";

/**
 * A list that loads its first page at once, and each further one on request.
 * @template Cursor
 * @param {(cursor: Cursor | undefined) => Promise<{ rows: HTMLElement[], next: Cursor | null }>} load
 * @param {string} none what to say if there are no rows at all
 */
export function pagedList(load, none) {
  const list = el("ol");
  const note = el("p", { class: "empty", role: "status" }, t("net.loading"));
  const more = el("button", { class: "more link", hidden: true, onclick: turn });
  /** @type {Cursor | undefined} */
  let cursor;

  async function turn() {
    if (list.ariaBusy === "true") return;
    list.ariaBusy = "true";
    try {
      const { rows, next } = await load(cursor);
      list.append(...rows);
      // Reading goes on from the first new row, and the button may be about to go.
      if (document.activeElement === more) rows[0]?.querySelector("a")?.focus();
      cursor = next ?? undefined;
      more.hidden = next === null;
      setText(more, t("records.more"));
      fill(note, !list.hasChildNodes() && none);
    } catch (error) {
      more.hidden = false;
      setText(more, t("net.retry"));
      fill(note, explain(error));
    }
    list.ariaBusy = "false";
  }

  turn();
  return el("div", {}, list, note, more);
}
