// A result as text to send: the shape of the hunt, without its digits.

/** @import { Row, View } from "../net/protocol.js" */
import { el } from "../dom.js";
import { openDialog } from "../parts/dialog.js";
import { toast } from "../parts/notices.js";
import { absolute, canShare, copy, share } from "../parts/share.js";
import { termWords } from "../parts/terms.js";
import { matchPath } from "../router.js";
import { counted, t } from "../text.js";
import { describeResult } from "./commentary.js";

const SQUARES = { exact: "🟩", present: "🟨", absent: "⬜" };
/** More would fill the reader's screen. */
const MAX_ROWS = 12;

/**
 * Totals have no places, so their squares are simply sorted.
 * @param {Row} row
 */
function squares({ digits, marks, exact = 0, present = 0 }) {
  if (marks) return marks.map((mark) => SQUARES[mark]).join("");
  const absent = digits.length - exact - present;
  return (
    SQUARES.exact.repeat(exact) + SQUARES.present.repeat(present) + SQUARES.absent.repeat(absent)
  );
}

/**
 * A player shares their own board, and a spectator the winner's.
 * @param {View} view of an ended match
 */
function resultText(view) {
  const { rows, row_count } = view.seats[view.you ?? view.result?.winner ?? 0];
  const { outcome, headline } = describeResult(view);
  const cracked = outcome === "won" && view.result?.reason === "cracked";
  const boast =
    outcome === "other"
      ? headline
      : t(`share.${cracked ? "cracked" : outcome}`, { guesses: counted("guesses", row_count) });
  return [
    ["Picas", ...termWords(view.terms)].join(" · "),
    boast,
    ...(row_count > MAX_ROWS ? ["⋮"] : []),
    ...rows.slice(-MAX_ROWS).map(squares),
    absolute(matchPath(view.id)),
  ].join("\n");
}

/**
 * A phone gets its share sheet. On a desktop the clipboard is what people expect.
 * @param {View} view of an ended match
 */
export async function shareResult(view) {
  const text = resultText(view);
  if (canShare() && matchMedia("(pointer: coarse)").matches && (await share({ text }))) return;
  if (await copy(text)) return toast(t("share.resultCopied"));
  const title = t("share.resultByHand");
  const field = el("textarea", { readonly: true, rows: 10, "aria-label": title }, text);
  openDialog().show(title, field);
  field.focus();
  field.select();
}
