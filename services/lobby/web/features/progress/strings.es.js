/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "trend.how":
    "Tus últimas diez partidas de cada tipo, junto a todas las anteriores. Las partidas con bots también cuentan.",
  "trend.none": "Termina una partida y aquí verás tus cifras.",
  "trend.earlier": "Antes",
  "trend.recent": "Ahora",
  "trend.matches": "Partidas",
  "trend.needed": "Intentos para descifrar",
  "trend.time": "Tiempo por intento",
  "trend.slips": "Intentos contra una pista",
  "trend.first": "Ganadas al empezar tú",
  "trend.second": "Ganadas al empezar tu rival",
  "trend.better": ", que es mejor",
  "trend.worse": ", que es peor",
};
