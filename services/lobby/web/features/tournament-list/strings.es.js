/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "kind.arena": "Arena",
  "kind.swiss": "Suizo",
  "count.players.one": "1 participante",
  "count.players.other": "{count} participantes",
  "count.rounds.one": "1 ronda",
  "count.rounds.other": "{count} rondas",

  "listed.open": "Abrir",
  "listed.running": "En juego",
  "listed.waiting": "Esperando participantes",
  "listed.starts": "Empieza: {time}",
  "listed.gone": "Este torneo ha terminado",
  "listed.none": "No hay ningún torneo público.",
  "listed.official": "OFICIAL",
};
