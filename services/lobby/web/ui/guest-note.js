import { serverHas } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { pathTo } from "../lib/router.js";
import { el } from "./dom.js";

/** Builds the note that only an account keeps a guest's matches, or null if they can't make one. */
export const guestNote = () =>
  serverHas("passwords")
    ? el(
        "p",
        { class: "card guest-note" },
        el("span", {}, t("guest.note")),
        el("a", { class: "button small", href: pathTo("account") }, t("guest.signUp")),
      )
    : null;
