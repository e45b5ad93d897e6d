// What a moderator can do. Each action asks for a reason first.

/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { PlayerFile } from "../../net/http.js" */
/** @import { Child } from "../../ui/dom.js" */
import { t } from "../../lib/i18n.js";
import { annul, changePlayer, closeReports, refund } from "../../net/moderation.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el } from "../../ui/dom.js";
import { toast } from "../../ui/notices.js";
import { field, form } from "../account/form.js";
import { DAY_MS, formatBan } from "./parts.js";

/**
 * @typedef {object} Action
 * @property {(reason: string) => Promise<unknown>} run
 * @property {Child[]} [content] what the dialog shows above the reason
 * @property {StringKey} [why] the label of the reason
 */

const MAX_REASON_LENGTH = 500;

/**
 * @param {StringKey} label
 * @param {() => Action} prepare
 * @param {() => unknown} changed
 */
function actionButton(label, prepare, changed) {
  function ask() {
    const { run, content = [], why = "action.why" } = prepare();
    const dialog = openDialog();
    const reason = field(why, "off");
    Object.assign(reason.input, {
      required: true,
      pattern: ".*\\S.*",
      maxLength: MAX_REASON_LENGTH,
    });
    async function submit() {
      await run(reason.input.value);
      dialog.close();
      await changed();
    }
    dialog.show(
      t(label),
      el("div", { class: "dialog-form" }, form({ label }, submit, ...content, reason.root)),
    );
  }
  return el("button", { class: "button small", onclick: ask }, t(label));
}

/** @type {(match: string, changed: () => unknown) => HTMLElement} */
export const annulButton = (match, changed) =>
  actionButton(
    "action.annul",
    () => ({
      run: (reason) => annul(match, reason),
      content: [el("p", {}, t("action.annul.what"))],
    }),
    changed,
  );

/**
 * @param {PlayerFile} file
 * @param {() => unknown} changed
 */
export function playerActions({ player: { id, account }, banned, ranked, reports }, changed) {
  /** @type {(label: StringKey, prepare: () => Action) => HTMLElement} */
  const button = (label, prepare) => actionButton(label, prepare, changed);
  return el(
    "div",
    { class: "tools" },
    button("action.rename", () => renaming(id)),
    banned
      ? button("action.unban", () => ({ run: (note) => changePlayer(id, { banned: false, note }) }))
      : button("action.ban", () => banning(id)),
    !!account &&
      button(ranked ? "action.unrank" : "action.rank", () => ({
        run: (note) => changePlayer(id, { ranked: !ranked, note }),
      })),
    !!account && button("action.refund", () => refunding(id)),
    reports.length > 0 &&
      button("action.close", () => ({ run: (reason) => closeReports(id, reason) })),
  );
}

/** @type {(id: string) => Action} */
function renaming(id) {
  const name = field("action.newName", "off");
  return {
    content: [name.root],
    run: (note) => changePlayer(id, { name: name.input.value, note }),
  };
}

/** @type {(id: string) => Action} */
function banning(id) {
  /** @type {[number | null, string][]} */
  const lengths = [1, 7, 30].map((days) => [days * DAY_MS, formatBan(days * DAY_MS)]);
  let [[ban_ms]] = lengths;
  return {
    content: [
      choice(
        t("action.length"),
        [...lengths, [null, t("action.forever")]],
        ban_ms,
        (chosen) => (ban_ms = chosen),
      ),
    ],
    why: "action.shownWhy",
    run: (reason) => changePlayer(id, { banned: true, ban_ms, reason }),
  };
}

/** @type {(id: string) => Action} */
const refunding = (id) => ({
  content: [el("p", {}, t("action.refund.what"))],
  async run(reason) {
    let count = 0;
    for (let hasMore = true; hasMore;) {
      const { matches, has_more } = await refund(id, reason);
      count += matches;
      hasMore = has_more;
    }
    toast(t("action.refunded", { count }));
  },
});
