// The shapes of version 1 of the public interface, as far as this client reads them.

/** @typedef {0 | 1} SeatIndex */
/** @typedef {"exact" | "present" | "absent"} Mark */
/** @typedef {"choosing" | "playing" | "ended"} Phase */
/** @typedef {"easy" | "medium" | "hard"} Level */
/** @typedef {{ id: string, name: string, bot?: Level, account?: true, deleted?: true }} Player */
/** @typedef {{ token: string, player: Player }} Credentials */
/** @typedef {{ winner: SeatIndex | null, reason: string }} Result */
/** @typedef {{ id: string, player: Player, terms: Terms, private: boolean, away?: boolean }} Offer */
/** @typedef {{ id: string, players: Player[], terms: Terms }} Listing a public match in play */
/** @typedef {{ notice: string | null }} Maintenance */
/** @typedef {"here" | "asked" | "declined" | "away" | "playing"} Stance towards a rematch */

/**
 * @typedef {object} Crowd
 * @property {number} online
 * @property {number} playing
 * @property {{ terms: Terms, count: number }[]} seeks
 * @property {Maintenance | null} maintenance
 */

/**
 * @typedef {object} Terms
 * @property {number} length
 * @property {boolean} repeats
 * @property {"positional" | "totals"} format
 * @property {number} clock_ms
 * @property {boolean} [rated]
 */

/**
 * A guess and its answer: marks in the positional format, the two counts in totals.
 * @typedef {{ index: number, digits: string, marks?: Mark[], exact?: number, present?: number }} Row
 */

/**
 * @typedef {object} Seat
 * @property {Player} player
 * @property {boolean} ready
 * @property {number | null} grace_left_ms
 * @property {string | null} secret
 * @property {number} row_count
 * @property {Row[]} rows the latest ones
 * @property {Record<string, number>} [credited_ms] all the time given back, by cause
 */

/**
 * @typedef {object} View
 * @property {string} id
 * @property {number} seq
 * @property {Terms} terms
 * @property {Phase} phase
 * @property {SeatIndex | null} you
 * @property {SeatIndex} first
 * @property {SeatIndex | null} turn
 * @property {number[]} clocks_ms
 * @property {boolean[]} running
 * @property {Seat[]} seats
 * @property {Result | null} result
 * @property {{ played: number, wins: number[] }} [series] the run of rematches before this match
 */

/**
 * What the review says of one guess.
 * @typedef {object} Verdict
 * @property {number} index
 * @property {string} digits
 * @property {number} possible_before
 * @property {number} possible_after
 * @property {number | null} contradicts the earliest row that had ruled this guess out
 * @property {number} expected_left
 * @property {{ digits: string, expected_left: number } | null} better
 * @property {number} took_ms
 */

/**
 * A line of a match's timeline.
 * @typedef {{ at_ms: number, clocks_ms: number[] }
 *   & ({ type: "readied", seat: SeatIndex, charged_ms: number }
 *     | { type: "guessed", seat: SeatIndex, index: number, charged_ms: number }
 *     | { type: "away" | "back", seat: SeatIndex }
 *     | { type: "clocks", seat: SeatIndex, credit_ms: number, cause: string }
 *     | { type: "takeover" }
 *     | { type: "ended", result: Result, seat?: SeatIndex, charged_ms?: number })} Entry
 */

/**
 * @typedef {Pick<View, "seq" | "phase" | "turn" | "clocks_ms" | "running">
 *   & { match: string, grace_left: (number | null)[] }
 *   & ({ type: "readied" | "away" | "back", seat: SeatIndex }
 *     | ({ type: "guessed", seat: SeatIndex } & Row)
 *     | { type: "clocks", seat: SeatIndex, credit_ms: number, cause: string }
 *     | { type: "ended", result: Result, secrets: (string | null)[] })} MatchEvent
 */

/**
 * @typedef {object} Welcome
 * @property {"welcome"} type
 * @property {Player} player
 * @property {string} token
 * @property {string | null} match
 * @property {string | null} last_match
 * @property {Offer[]} offers
 * @property {Terms | null} seek
 */

/** @typedef {{ type: "ok", id: number, offer?: string, match?: string }} Ok */
/** @typedef {{ type: "error", id?: number, code: string, retry_after_ms?: number }} Failure */

/**
 * @typedef {Welcome | MatchEvent
 *   | { type: "match", view: View }
 *   | { type: "rematch_offered" | "rematch_declined", match: string }} Message
 */

/**
 * @typedef {{ type: "ping" | "unseek" }
 *   | { type: "seek", terms: Terms }
 *   | { type: "practice", terms: Terms, level: Level }
 *   | { type: "offer", terms: Terms, private: boolean }
 *   | { type: "cancel" | "accept", offer: string }
 *   | { type: "ready", match: string, secret: string }
 *   | { type: "guess", match: string, index: number, digits: string }
 *   | { type: "resign" | "rematch" | "decline" | "watch" | "unwatch", match: string }} Command
 */

export {};
