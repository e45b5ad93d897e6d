import { hostUrl, serverHas } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { el } from "./dom.js";

/**
 * Builds a link to the host platform's login, if the operator has given one. It leaves any frame.
 * @param {string} path the page to come back to
 */
export function hostLogin(path) {
  const href = serverHas("platform") && hostUrl("login-url", path);
  return href
    ? el("a", { class: "button primary", href, target: "_top" }, t("account.atHost"))
    : null;
}
