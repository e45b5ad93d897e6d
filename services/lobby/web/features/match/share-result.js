// Shares a result as text, with a coloured square for each mark and without the digits.

/** @import { Row, View } from "../../net/protocol.js" */
import { SITE_NAME } from "../../lib/config.js";
import { plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { openDialog } from "../../ui/dialog.js";
import { el } from "../../ui/dom.js";
import { toast } from "../../ui/notices.js";
import { canShare, copy, share, shareUrl } from "../../ui/share.js";
import { termLabels } from "../../ui/terms.js";
import { describeResult } from "./descriptions.js";

const SQUARES = { exact: "🟩", present: "🟨", absent: "⬜" };
/** More rows than this would fill the reader's screen. */
const MAX_ROWS = 12;

/**
 * Converts a row to squares. In the totals format marks have no position, so the squares are
 * sorted.
 * @param {Row} row
 */
function squares({ digits, marks, exact = 0, present = 0 }) {
  if (marks) return marks.map((mark) => SQUARES[mark]).join("");
  const absent = digits.length - exact - present;
  return (
    SQUARES.exact.repeat(exact) + SQUARES.present.repeat(present) + SQUARES.absent.repeat(absent)
  );
}

/** @param {Row[]} rows */
export const squareLines = (rows) => [
  ...(rows.length > MAX_ROWS ? ["⋮"] : []),
  ...rows.slice(-MAX_ROWS).map(squares),
];

/**
 * A player shares their own board, and a spectator the winner's.
 * @param {View} view of an ended match
 */
function resultText(view) {
  const { rows, row_count } = view.seats[view.you ?? view.result?.winner ?? 0];
  const { outcome, headline } = describeResult(view);
  const cracked = outcome === "won" && view.result?.reason === "cracked";
  const summary =
    outcome === "other"
      ? headline
      : t(`share.${cracked ? "cracked" : outcome}`, { guesses: plural("guesses", row_count) });
  return [
    [SITE_NAME, ...termLabels(view.terms)].join(" · "),
    summary,
    ...squareLines(rows),
    shareUrl(pathTo("match", view.id)),
  ].join("\n");
}

/** @param {View} view of an ended match */
export const shareResult = (view) => shareText(resultText(view));

/**
 * Opens the share sheet on a phone, and copies the text to the clipboard on a desktop.
 * @param {string} text
 */
export async function shareText(text) {
  if (canShare() && matchMedia("(pointer: coarse)").matches && (await share({ text }))) return;
  if (await copy(text)) return toast(t("share.resultCopied"));
  const title = t("share.resultByHand");
  const field = el("textarea", { readonly: true, rows: 10, "aria-label": title }, text);
  openDialog().show(title, field);
  field.focus();
  field.select();
}
