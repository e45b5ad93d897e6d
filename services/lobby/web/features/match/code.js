/** @import { Mark, Row, Terms } from "../../net/protocol.js" */

/**
 * Parses typed or pasted text as the server does: it removes spaces, and converts full-width digits
 * to ASCII.
 * @param {string} text
 * @returns {string | null} null if the text has any other character
 */
export function readDigits(text) {
  const digits = text.replace(/\s/g, "").replace(/[０-９]/g, (digit) => digit.normalize("NFKC"));
  return /^[0-9]*$/.test(digits) ? digits : null;
}

/** @param {string} digits */
export const repeatedDigit = (digits) => [...digits].find((d, at) => digits.indexOf(d) < at);

/**
 * Returns a uniformly random code that the terms allow.
 * @param {Pick<Terms, "length" | "repeats">} terms
 */
export function randomCode({ length, repeats }) {
  let code = "";
  while (code.length < length) {
    const [byte] = crypto.getRandomValues(new Uint8Array(1));
    const digit = String(byte % 10);
    // The bytes from 250 up would favour the low digits.
    if (byte < 250 && (repeats || !code.includes(digit))) code += digit;
  }
  return code;
}

/**
 * Returns the best mark that each digit has received in these rows.
 * @param {Row[]} rows
 */
export function bestMarks(rows) {
  const rank = { absent: 0, present: 1, exact: 2 };
  /** @type {Map<string, Mark>} */
  const best = new Map();
  for (const { digits, marks = [] } of rows) {
    marks.forEach((mark, at) => {
      if (rank[mark] >= rank[best.get(digits[at]) ?? "absent"]) best.set(digits[at], mark);
    });
  }
  return best;
}
