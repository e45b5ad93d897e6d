/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "progress.how":
    "Tus últimas diez partidas de cada tipo, junto a todas las anteriores. Las partidas con bots también cuentan.",
  "progress.none": "Termina una partida y aquí verás tus cifras.",
  "progress.earlier": "Antes",
  "progress.recent": "Ahora",
  "progress.matches": "Partidas",
  "progress.needed": "Intentos para descifrar",
  "progress.time": "Tiempo por intento",
  "progress.slips": "Intentos contra una pista",
  "progress.first": "Ganadas al empezar tú",
  "progress.second": "Ganadas al empezar tu rival",
  "progress.better": ", que es mejor",
  "progress.worse": ", que es peor",
};
