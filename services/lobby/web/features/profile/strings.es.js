/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "count.wins.one": "1 victoria",
  "count.wins.other": "{count} victorias",
  "count.losses.one": "1 derrota",
  "count.losses.other": "{count} derrotas",

  "profile.since": "Juega desde el {date}",
  "profile.guestSince": "Juega sin cuenta desde el {date}",
  "profile.history": "Partidas",
  "profile.none": "Todavía no hay partidas.",
  "profile.unrated": "Aún sin partidas puntuables",
  "profile.provisional": "provisional",
  "profile.graph": "La puntuación pasó de {from} a {to}. La máxima fue {best}.",
  "profile.won": "Victoria",
  "profile.lost": "Derrota",
  "profile.cracked": "secreto descifrado",
  "profile.timeout": "por tiempo",
  "profile.resigned": "por abandono",
  "profile.forfeit": "por incomparecencia",
};
