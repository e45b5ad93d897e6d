/** @import { Maintenance } from "../../net/http.js" */
import { t } from "../../lib/i18n.js";
import { el, setChildren } from "../../ui/dom.js";

/** Builds the notice that no match can start, followed by the operator's own message. */
export function maintenanceNotice() {
  const root = el("div", { class: "maintenance", role: "status" });
  /** @type {Maintenance | null} */
  let shown = null;

  /** @param {Maintenance | null} maintenance */
  function show(maintenance) {
    if (maintenance?.notice === shown?.notice) return;
    shown = maintenance;
    if (!maintenance) return setChildren(root);
    setChildren(
      root,
      el("b", {}, t("maintenance.title")),
      el("p", {}, t("maintenance.text")),
      maintenance.notice && el("q", { dir: "auto" }, maintenance.notice),
    );
  }

  return { root, show };
}
