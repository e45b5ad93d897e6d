/** @import { Relation } from "../../net/http.js" */
/** @import { Player } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { sleep } from "../../lib/timer.js";
import { getRelation } from "../../net/friends.js";
import { getRecord } from "../../net/records.js";
import { el, setChildren, setText } from "../../ui/dom.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { reportButton } from "./report.js";
import { listToggle } from "./toggle.js";

/** These are the delays between looks for the match's record, which the score must include. */
const DELAYS_MS = [200, 800, 3_000, 10_000];

/** @param {Relation} relation */
export const describeScore = ({ wins, losses }) =>
  t("relation.score", { score: `${wins}–${losses}` });

/**
 * Fills a line of a result with the player's score against their rival, and buttons to follow or report them.
 * @param {HTMLElement} root
 * @param {string} match
 * @param {Player} rival
 * @param {AbortSignal} signal
 */
export async function showRivalry(root, match, rival, signal) {
  const score = el("span");
  const { follows, blocks } = await getRelation(rival.id);
  ignoreTaps(root);
  setChildren(
    root,
    score,
    !blocks && listToggle("follows", rival, follows, { style: "link" }),
    reportButton(rival, match),
  );
  for (const ms of DELAYS_MS) {
    await sleep(ms, signal);
    if (signal.aborted) return;
    if (await getRecord(match).catch(() => null))
      return setText(score, describeScore(await getRelation(rival.id)));
  }
}
