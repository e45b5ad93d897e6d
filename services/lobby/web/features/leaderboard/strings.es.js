/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "leaders.who": "Cuentas con cinco partidas puntuables o más.",
  "leaders.none": "Aún no hay nadie. Podrías ser tú.",
};
