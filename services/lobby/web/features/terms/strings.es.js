/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "form.length": "Longitud",
  "form.repeats": "Dígitos",
  "form.clock": "Reloj de cada jugador",
  "form.positional": "Cada dígito recibe su marca.",
  "form.totals": "Sabes cuántos, pero no cuáles.",
  "form.stakes": "Tipo de partida",
};
