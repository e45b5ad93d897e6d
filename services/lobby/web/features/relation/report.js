/** @import { ReportReason } from "../../net/http.js" */
/** @import { Player } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { attempt } from "../../net/api.js";
import { ownToken } from "../../net/identity.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { errorMessage, toast } from "../../ui/notices.js";

/** @type {ReportReason[]} */
const REASONS = ["solver", "boosting", "name", "stalling"];

/**
 * Builds a button that asks why a player is being reported, and sends that to the moderators.
 * @param {Player} player
 * @param {string} [match]
 */
export function reportButton(player, match) {
  function ask() {
    const dialog = openDialog();
    const problem = el("p", { class: "problem", role: "alert" });
    const send = el("button", { class: "button primary" }, t("report.send"));
    /** @type {ReportReason | null} */
    let reason = null;
    /** @type {[ReportReason | null, string][]} */
    const options = REASONS.map((value) => [value, t(`report.${value}`)]);
    const reasons = choice(t("report.why"), options, null, (chosen) => (reason = chosen));
    for (const input of reasons.querySelectorAll("input")) input.required = true;
    const form = el("form", { class: "report", onsubmit: submit }, reasons, send, problem);

    /** @param {Event} event */
    async function submit(event) {
      event.preventDefault();
      if (send.ariaBusy === "true") return;
      setAttribute(send, "aria-busy", true);
      try {
        const report = { player: player.id, reason, match };
        await attempt("/reports", ownToken(), report, dialog.signal);
        dialog.close();
        toast(t("report.sent"));
      } catch (error) {
        setText(problem, errorMessage(error));
      }
      setAttribute(send, "aria-busy", false);
    }
    dialog.show(t("report.title", { name: player.name }), form);
  }
  const label = t("report.title", { name: player.name });
  return el("button", { class: "link", "aria-label": label, onclick: ask }, t("report.open"));
}
