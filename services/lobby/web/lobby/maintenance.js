/** @import { Maintenance } from "../net/protocol.js" */
import { el, fill } from "../dom.js";
import { t } from "../text.js";

/** Says that no match can start: in the player's language, and then in the operator's own words. */
export function maintenanceNotice() {
  const root = el("div", { class: "maintenance", role: "status" });
  /** @type {Maintenance | null} */
  let shown = null;

  /** @param {Maintenance | null} maintenance */
  function show(maintenance) {
    if (maintenance?.notice === shown?.notice) return;
    shown = maintenance;
    if (!maintenance) return fill(root);
    fill(
      root,
      el("b", {}, t("maintenance.title")),
      el("p", {}, t("maintenance.text")),
      maintenance.notice && el("q", { dir: "auto" }, maintenance.notice),
    );
  }

  return { root, show };
}
