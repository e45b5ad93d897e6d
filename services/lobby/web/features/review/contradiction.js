// Says what an earlier answer had shown, which a later guess went against.

/** @import { Row } from "../../net/protocol.js" */

/**
 * @typedef {object} Contradiction
 * @property {"repeat" | "none" | "fixed" | "moved" | "missing" | "tooFew" | "tooMany" | "shared" | "placed"} kind
 * @property {string} [digit]
 * @property {number} [place] counted from 1
 * @property {number} [count] how many the earlier answer had shown
 * @property {number} [kept] how many the guess has
 */

/** @type {(digits: string, digit: string) => number} */
const occurrences = (digits, digit) => digits.split(digit).length - 1;

/**
 * Returns the simplest fact from the earlier row that the guess ignores, or null if the guess fits.
 * @param {Row} earlier
 * @param {string} guess
 * @returns {Contradiction | null}
 */
export function findContradiction(earlier, guess) {
  if (earlier.digits === guess) return { kind: "repeat" };
  return earlier.marks
    ? againstMarks(earlier.digits, earlier.marks, guess)
    : againstTotals(earlier, guess);
}

/**
 * @param {string} digits
 * @param {NonNullable<Row["marks"]>} marks
 * @param {string} guess
 * @returns {Contradiction | null}
 */
function againstMarks(digits, marks, guess) {
  /** @type {Contradiction[]} */
  const found = [];
  marks.forEach((mark, at) => {
    const [digit, place] = [digits[at], at + 1];
    const count = marks.filter((each, to) => digits[to] === digit && each !== "absent").length;
    const kept = occurrences(guess, digit);
    if (mark === "absent" && kept > count)
      found.push({ kind: count ? "tooMany" : "none", digit, count });
    else if (mark === "exact" && guess[at] !== digit) found.push({ kind: "fixed", digit, place });
    else if (mark !== "exact" && guess[at] === digit) found.push({ kind: "moved", digit, place });
    else if (kept < count) found.push({ kind: count > 1 ? "tooFew" : "missing", digit, count });
  });
  return found.find(({ kind }) => kind === "none") ?? found[0] ?? null;
}

/**
 * @param {Row} earlier
 * @param {string} guess
 * @returns {Contradiction | null}
 */
function againstTotals({ digits, exact = 0, present = 0 }, guess) {
  const reused = [...new Set(guess)].filter((digit) => digits.includes(digit));
  const shared = reused.reduce(
    (sum, digit) => sum + Math.min(occurrences(digits, digit), occurrences(guess, digit)),
    0,
  );
  const placed = [...guess].filter((digit, at) => digits[at] === digit).length;
  if (exact + present === 0 && shared > 0) return { kind: "none", digit: reused[0] };
  if (shared !== exact + present) return { kind: "shared", count: exact + present, kept: shared };
  return placed === exact ? null : { kind: "placed", count: exact, kept: placed };
}
