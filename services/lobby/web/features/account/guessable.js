// Recognises the passwords that are tried first. It only advises: the server accepts them all.

/** The stems of the most common passwords in English and Spanish, and the game's own name. */
const COMMON_WORDS = (
  "password contrasena contrasenia clave secreto secret picas qwerty admin welcome bienvenido " +
  "letmein iloveyou teamo tequiero miamor amor hola hello dragon monkey master shadow sunshine " +
  "princess princesa football futbol baseball superman batman pokemon naruto minecraft starwars " +
  "trustno whatever freedom computer internet michael jennifer jessica daniel carlos alejandro " +
  "alejandra maria sebastian estrella mariposa chocolate corazon angelito america barcelona " +
  "realmadrid madrid colombia mexico argentina espana"
).split(" ");

/** Runs of neighbouring digits, letters and keys. */
const RUNS = ["01234567890", "abcdefghijklmnopqrstuvwxyz", "qwertyuiop", "asdfghjkln", "zxcvbnm"]
  .concat("1qaz2wsx3edc", "1q2w3e4r5t6y")
  .flatMap((run) => [run, [...run].reverse().join("")]);

/** @type {Record<string, string>} */
const LOOK_ALIKES = { "@": "a", 4: "a", 3: "e", 1: "i", 0: "o", $: "s", 5: "s" };

/** A password is guessable if it has fewer independent parts than this. */
const MIN_PARTS = 7;
/** Digits alone give fewer combinations, and are usually a date or a phone number. */
const MIN_DIGITS = 13;

/** @param {string} text */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** @param {string} text */
const asLetters = (text) => text.replace(/./g, (symbol) => LOOK_ALIKES[symbol] ?? symbol);

/**
 * Counts a common word, a word of the name, a run, a year or a repeat as one part, and any other
 * character as one too.
 * @param {string} password
 * @param {string} name
 */
export function isGuessable(password, name) {
  const text = plain(password);
  const words = [...COMMON_WORDS, ...plain(name).split(/\s+/)].map(asLetters);
  /** @type {(piece: string, before: string) => boolean} */
  const isPredictable = (piece, before) =>
    words.includes(asLetters(piece)) ||
    RUNS.some((run) => run.includes(piece)) ||
    /^((19|20)\d\d|(.)\3+)$/.test(piece) ||
    before.includes(piece);
  let parts = 0;
  for (let at = 0; at < text.length && parts < MIN_PARTS; parts++) {
    let end = text.length;
    while (end - at >= 3 && !isPredictable(text.slice(at, end), text.slice(0, at))) end--;
    at = end - at >= 3 ? end : at + 1;
  }
  return parts < MIN_PARTS || (/^\d+$/.test(text) && text.length < MIN_DIGITS);
}
