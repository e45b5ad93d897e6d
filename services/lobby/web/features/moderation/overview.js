/** @import { Case, Membership } from "../../net/http.js" */
import { formatDateAndTime, t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { getAudit, getFile, getQueue, searchPlayers } from "../../net/moderation.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el } from "../../ui/dom.js";
import { pagedList } from "../../ui/paged-list.js";
import { auditRow, details, entry, fileLink, list, section } from "./parts.js";

/**
 * Builds the console's first page.
 * @param {string} wanted what the moderator has searched for, or nothing
 */
export async function overview(wanted) {
  const [{ cases, total }, found] = await Promise.all([getQueue(), wanted ? find(wanted) : null]);
  const audit = pagedList(
    "audit",
    async (/** @type {string | undefined} */ before) => {
      const { actions, next } = await getAudit(before);
      return { rows: actions.map(auditRow), next: next ?? null };
    },
    t("console.noActions"),
  );
  return [
    el("div", { class: "records-head" }, el("h1", { tabindex: -1 }, t("moderation.title"))),
    searchForm(wanted),
    found && section("console.found", list(found.map(foundRow), "console.nobody")),
    section(
      "console.queue",
      list(cases.map(caseRow), "console.emptyQueue"),
      total > cases.length &&
        el("p", { class: "empty" }, t("console.more", { count: total - cases.length })),
    ),
    section("console.audit", audit),
  ];
}

/**
 * Looks a text up as a subject, a name and an id at once.
 * @param {string} text
 */
async function find(text) {
  const byId = /^\w{22}$/.test(text)
    ? getFile(text).catch((error) =>
        hasErrorCode(error, "not_found") ? [] : Promise.reject(error),
      )
    : [];
  const answers = await Promise.all([searchPlayers("subject", text), searchPlayers("name", text)]);
  const all = [await byId, ...answers.map(({ players }) => players)].flat();
  return [...new Map(all.map((found) => [found.player.id, found])).values()];
}

/** @param {string} value */
function searchForm(value) {
  const input = el("input", {
    id: "find",
    type: "text",
    value,
    maxlength: 255,
    autocomplete: "off",
    autocapitalize: "none",
  });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    navigate(`${pathTo("moderation")}?${new URLSearchParams({ find: input.value.trim() })}`);
  }
  return el(
    "form",
    { role: "search", onsubmit: submit },
    el("label", { for: "find" }, t("console.find")),
    el("div", { class: "field" }, input, el("button", { class: "button" }, t("console.search"))),
  );
}

/** @param {Pick<Membership, "player" | "subject" | "banned">} found */
const foundRow = ({ player, subject, banned }) =>
  entry(
    el("h3", {}, fileLink(player)),
    details(subject ?? player.id, banned && t("console.banned")),
  );

/** @param {Case} open */
const caseRow = ({ player, reporters, reasons, flagged, since_ms }) =>
  entry(
    el("h3", {}, fileLink(player)),
    el("p", {}, reasons.map((reason) => t(`reportReason.${reason}`)).join(", ")),
    details(
      flagged && t("console.flagged"),
      reporters > 0 && t("console.reporters", { count: reporters }),
      formatDateAndTime(since_ms),
    ),
  );
