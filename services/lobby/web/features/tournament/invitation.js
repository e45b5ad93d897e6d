/** @import { Tournament } from "../../net/http.js" */
import { BASE_PATH, hostUrl } from "../../lib/config.js";
import { spellOut, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el, screenReaderText } from "../../ui/dom.js";

/**
 * Builds the QR code and the short code with which players find a tournament.
 * @param {Tournament} tournament
 */
export function invitation({ id, code }) {
  const src = `${BASE_PATH}/api/v1/tournaments/${id}/qr.svg?origin=${encodeURIComponent(location.origin)}`;
  const address =
    hostUrl("link-template", pathTo("tournaments")) || location.host + pathTo("tournaments");
  return el(
    "div",
    { class: "invitation" },
    el("img", { src, alt: t("host.qr") }),
    el("p", {}, t("host.codeAt", { address: address.replace(/^https?:[/]+/, "") })),
    el("p", {}, el("code", { "aria-hidden": true }, code), screenReaderText(spellOut(code))),
  );
}
