/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "leaders.who":
    "Quienes tienen una puntuación asentada y han jugado hace poco, contra muchos rivales que no eligieron. Tu perfil dice qué te falta.",
  "leaders.none": "Aún no hay nadie. Podrías ser tú.",
};
