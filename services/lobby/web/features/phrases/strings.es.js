/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "phrase.hello": "¡Hola!",
  "phrase.good_luck": "¡Suerte!",
  "phrase.so_close": "¡Casi!",
  "phrase.oops": "¡Uy!",
  "phrase.well_played": "¡Bien jugado!",
  "phrase.good_game": "¡Buena partida!",
  "phrase.thanks": "¡Gracias!",
  "phrase.goodbye": "¡Adiós!",
  "phrases.title": "Di algo",
  "phrases.sent": "Has dicho: {phrase}",
  "phrases.heard": "{name} dice: {phrase}",
  "phrases.others": "Frases de tus rivales",
  "phrases.shown": "Visibles",
  "phrases.muted": "Silenciadas",
};
