/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "daily.guesses": "Tus intentos",
  "daily.noClock": "No hay reloj. Tómate tu tiempo.",
  "daily.past": "Un día pasado no cuenta para tu racha.",
  "daily.newCode": "Ha empezado otro día. Juega su código",
  "daily.noSuchDay": "No hay código para el {date}. ¿Está bien la fecha de este dispositivo?",
  "daily.earlier": "El día anterior",
  "daily.later": "El día siguiente",
  "daily.solved": "Descifrado en {guesses}",
  "daily.others": "Cómo les fue a los demás",
  "daily.first": "Nadie lo había descifrado antes que tú.",
  "daily.compared": "Otras personas que lo descifraron: {rest}. Con más intentos que tú: {slower}.",
  "daily.needed": "Intentos",
  "daily.players": "Personas",
};
