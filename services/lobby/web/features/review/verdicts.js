/** @import { Verdict } from "../../net/http.js" */
/** @import { Row, View } from "../../net/protocol.js" */
import { formatDuration, formatNumber, plural, spellOut, t } from "../../lib/i18n.js";
import { getReview, getRows } from "../../net/api.js";
import { el, screenReaderText } from "../../ui/dom.js";
import { nameLink, nameOf } from "../../ui/player.js";
import { guessRow, secretRow, tiles } from "../../ui/tiles.js";
import { other } from "../match/match.js";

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
  const caption =
    other(seat) === you ? t("secret.yours") : t("secret.theirs", { name: nameOf(target.player) });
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
    el(
      "ol",
      {},
      ...reviewed.map((verdict) => line(rows[verdict.index], verdict, all, target.secret)),
    ),
    row_count > reviewed.length &&
      el("p", { class: "aside" }, t("review.cut", { count: reviewed.length })),
  );
}

/**
 * @param {Row} row
 * @param {Verdict} verdict
 * @param {number} all how many codes the terms allow
 * @param {string | null} secret
 */
function line(row, verdict, all, secret) {
  const { possible_before, possible_after, contradicts, better, expected_left, took_ms } = verdict;
  const bar = el("span");
  // Each guess divides the number of possible codes, so the bar uses a logarithmic scale.
  bar.style.width = `${(100 * Math.log(possible_after)) / Math.log(all)}%`;
  const left = row.digits === secret ? t("review.cracked") : plural("codes", possible_after);
  const why =
    better && possible_before > 1
      ? t("review.better.why", {
          better: formatNumber(better.expected_left),
          played: formatNumber(expected_left),
        })
      : t("review.better.only");
  // A guess that cannot be the secret may still be the one that reveals the most.
  const kind = better ? "slip" : "probe";
  return el(
    "li",
    { class: "verdict" },
    guessRow(row),
    el(
      "div",
      { class: "yield" },
      el("b", {}, left),
      el("div", { class: "meter" }, bar),
      el("small", {}, t("review.took", { time: formatDuration(took_ms) })),
    ),
    contradicts !== null &&
      el("p", { class: kind }, t(`review.${kind}`, { number: contradicts + 1 })),
    better &&
      el(
        "p",
        { class: "better" },
        `${t("review.better")} `,
        tiles(better.digits),
        screenReaderText(spellOut(better.digits)),
        ` ${why}`,
      ),
  );
}
