/** @import { Row, SeatIndex, Verdict, View } from "../net/protocol.js" */
import { el, spoken } from "../dom.js";
import { other } from "../match/match.js";
import { getReview, getRows } from "../net/api.js";
import { nameLink, nameOf } from "../parts/player.js";
import { guessRow, secretRow, tiles } from "../parts/tiles.js";
import { counted, duration, figure, spell, t } from "../text.js";

/**
 * Both boards, with what each guess achieved. The viewer's comes first.
 * @param {View} view of an ended match
 */
export async function verdicts(view) {
  const { seats } = await getReview(view.id);
  const near = view.you ?? 0;
  const boards = /** @type {SeatIndex[]} */ ([near, other(near)]).map(async (seat) => {
    // A view holds the last rows of a long match, and the review is of the first.
    const held = view.seats[seat].rows;
    const rows = held[0]?.index ? (await getRows(view.id, seat, 0)).rows : held;
    return board(view, seat, rows, seats[seat].rows);
  });
  return el("div", { class: "pair" }, ...(await Promise.all(boards)));
}

/**
 * @param {View} view
 * @param {SeatIndex} seat
 * @param {Row[]} rows
 * @param {Verdict[]} judged
 */
function board({ seats, you, terms }, seat, rows, judged) {
  const { player, row_count } = seats[seat];
  const target = seats[other(seat)];
  const slips = judged.filter(({ contradicts }) => contradicts !== null).length;
  const all = judged[0]?.possible_before;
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
      el("p", {}, `${counted("guesses", row_count)} · ${counted("slips", slips)}`),
      el("div", {}, el("p", {}, caption), secretRow(target.secret, "", terms.length)),
    ),
    el(
      "p",
      { class: "aside" },
      all ? t("review.start", { count: figure(all) }) : t("review.noGuesses"),
    ),
    el(
      "ol",
      {},
      ...judged.map((verdict) => line(rows[verdict.index], verdict, all, target.secret)),
    ),
    row_count > judged.length &&
      el("p", { class: "aside" }, t("review.cut", { count: judged.length })),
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
  // Each guess divides what is left, so only a logarithm shows steady progress as steady.
  bar.style.width = `${(100 * Math.log(possible_after)) / Math.log(all)}%`;
  const left = row.digits === secret ? t("review.cracked") : counted("codes", possible_after);
  const why =
    better && possible_before > 1
      ? t("review.better.why", {
          better: figure(better.expected_left),
          played: figure(expected_left),
        })
      : t("review.better.only");
  // A guess that can't win may still be the best question to ask.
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
      el("small", {}, t("review.took", { time: duration(took_ms) })),
    ),
    contradicts !== null &&
      el("p", { class: kind }, t(`review.${kind}`, { number: contradicts + 1 })),
    better &&
      el(
        "p",
        { class: "better" },
        `${t("review.better")} `,
        tiles(better.digits),
        spoken(spell(better.digits)),
        ` ${why}`,
      ),
  );
}
