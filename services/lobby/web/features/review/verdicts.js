/** @import { Verdict } from "../../net/http.js" */
/** @import { Row, View } from "../../net/protocol.js" */
import { formatDuration, formatNumber, plural, spellOut, t } from "../../lib/i18n.js";
import { getReview, getRows } from "../../net/api.js";
import { el, screenReaderText } from "../../ui/dom.js";
import { nameLink, nameOf } from "../../ui/player.js";
import { guessRow, secretRow, tiles } from "../../ui/tiles.js";
import { other } from "../match/match.js";
import { findContradiction } from "./contradiction.js";

/**
 * Builds both boards, with what each guess achieved. The viewer's board comes first.
 * @param {View} view of an ended match
 */
export async function verdicts(view) {
  const { seats } = await getReview(view.id);
  const firstSeat = view.you ?? 0;
  const boards = /** @type {number[]} */ ([firstSeat, other(firstSeat)]).map(async (seat) => {
    // The view of a long match has only its last rows, but the review covers the first ones.
    const held = view.seats[seat].rows;
    const rows = held[0]?.index ? (await getRows(view.id, seat, 0)).rows : held;
    return board(view, seat, rows, seats[seat].rows);
  });
  return el("div", { class: "pair" }, ...(await Promise.all(boards)));
}

/**
 * @param {View} view
 * @param {number} seat
 * @param {Row[]} rows
 * @param {Verdict[]} reviewed
 */
function board({ seats, you, terms }, seat, rows, reviewed) {
  const { player, row_count } = seats[seat];
  const target = seats[other(seat)];
  const contradictions = reviewed.filter(({ contradicts }) => contradicts !== null).length;
  const all = reviewed[0]?.possible_before;
  const label = seat === you ? t("board.yours") : t("board.theirs", { name: nameOf(player) });
  const caption = t(other(seat) === you ? "secret.yours" : "secret.theirs");
  return el(
    "section",
    { class: "card verdicts", "aria-label": label },
    el(
      "div",
      { class: "verdicts-head" },
      el("h2", {}, nameLink(player), seat === you && el("small", {}, t("board.you"))),
      el("p", {}, `${plural("guesses", row_count)} · ${plural("slips", contradictions)}`),
      el("div", {}, el("p", {}, caption), secretRow(target.secret, "", terms.length)),
    ),
    el(
      "p",
      { class: "aside" },
      all ? t("review.start", { count: formatNumber(all) }) : t("review.noGuesses"),
    ),
    el("ol", {}, ...reviewed.map((verdict) => line(rows, verdict, all, target.secret))),
    row_count > reviewed.length &&
      el("p", { class: "aside" }, t("review.cut", { count: reviewed.length })),
  );
}

/**
 * @param {Row[]} rows
 * @param {Verdict} verdict
 * @param {number} all how many codes the terms allow
 * @param {string | null} secret
 */
export function line(rows, verdict, all, secret) {
  const { index, possible_after, better, took_ms } = verdict;
  const row = rows[index];
  const bar = el("span");
  // Each guess divides the number of possible codes, so the bar uses a logarithmic scale.
  bar.style.width = `${(100 * Math.log(possible_after)) / Math.log(all)}%`;
  const left = row.digits === secret ? t("review.cracked") : plural("codesLeft", possible_after);
  return el(
    "li",
    { class: "verdict" },
    guessRow(row),
    el(
      "div",
      { class: "yield" },
      el("b", {}, left),
      el("div", { class: "meter" }, bar),
      took_ms > 0 && el("small", {}, t("review.took", { time: formatDuration(took_ms) })),
    ),
    contradiction(rows, verdict),
    better &&
      el(
        "p",
        { class: "better" },
        `${t("review.better")} `,
        tiles(better.digits),
        screenReaderText(spellOut(better.digits)),
        ` ${whyBetter(rows, verdict, better)}`,
      ),
  );
}

/**
 * Says which earlier clue a guess went against, and what to do about such a clue.
 * @param {Row[]} rows
 * @param {Verdict} verdict
 */
function contradiction(rows, { digits, contradicts, better }) {
  const found = contradicts !== null && findContradiction(rows[contradicts], digits);
  if (!found) return null;
  const values = { ...found, number: contradicts + 1 };
  // A guess that cannot be the secret may still be the one that reveals the most.
  const advice = better ? t(`advice.${found.kind}`, values) : t("review.probe");
  return el(
    "p",
    { class: better ? "slip" : "probe" },
    `${t(`clue.${found.kind}`, values)} ${advice}`,
  );
}

/**
 * Says what the better guess does that the played one did not.
 * @param {Row[]} rows
 * @param {Verdict} verdict
 * @param {NonNullable<Verdict["better"]>} better
 */
function whyBetter(rows, { index, digits, possible_before, expected_left }, better) {
  if (possible_before === 1) return t("review.better.only");
  const tried = rows
    .slice(0, index)
    .map((row) => row.digits)
    .join("");
  /** @param {string} code */
  const untried = (code) => [...new Set(code)].filter((digit) => !tried.includes(digit)).length;
  const isWider = untried(better.digits) > untried(digits);
  return t(isWider ? "review.better.wider" : "review.better.sharper", {
    better: plural("codes", better.expected_left),
    played: formatNumber(expected_left),
  });
}
