/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { Child } from "../../ui/dom.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { send } from "../../net/api.js";
import { ownToken } from "../../net/identity.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setChildren } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { notFound } from "../../ui/placeholder.js";
import { showOwnRecords } from "../../ui/records-page.js";
import { overview } from "./overview.js";
import { playerFile } from "./player-file.js";

/**
 * Shows the moderators' console: the queue, a search and the audit log, or with `?player=` one player.
 * @param {ScreenContext} context
 */
export function screen(context) {
  const { root, query } = context;
  const id = query.get("player");

  /** @returns {Promise<Child[]>} */
  async function build() {
    if (!(await send("GET", "/me", ownToken())).moderator) return refusal();
    if (!id) return overview(query.get("find") ?? "");
    return playerFile(id, redraw).catch((error) => {
      if (hasErrorCode(error, "not_found")) return [notFound("player")];
      throw error;
    });
  }

  async function redraw() {
    await build().then((parts) => setChildren(root, ...parts), showError);
    root.querySelector("h1")?.focus({ preventScroll: true });
  }
  showOwnRecords(context, build, "records-page console");
}

function refusal() {
  const href = `${pathTo("account")}?next=${encodeURIComponent(location.pathname + location.search)}`;
  return [
    el(
      "div",
      { class: "card notice" },
      el("h1", {}, t("moderation.title")),
      el("p", {}, t("console.closed")),
      el("a", { class: "button primary", href }, t("account.title")),
    ),
  ];
}
