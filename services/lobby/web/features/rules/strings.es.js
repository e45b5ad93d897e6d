/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "rules.lead":
    "Tú y tu rival eligen un secreto de cuatro o cinco dígitos, que puede empezar por cero. Después intentan adivinarlo por turnos. Gana quien acierte primero.",
  "rules.secret": "Secreto",
  "rules.guess": "Intento",
  "rules.marks": "Cada intento da una pista",
  "rules.marks.text":
    "En una partida Por posición, cada dígito que pruebas recibe una de tres marcas.",
  "rules.marks.example": "El 4 está en su lugar. El 7 va en otro sitio. No hay ningún 2, 5 ni 3.",
  "rules.repeats": "Dígitos repetidos",
  "rules.repeats.text":
    "Un dígito solo se marca tantas veces como aparece en el secreto: primero los exactos y luego de izquierda a derecha. Con Todos distintos, ni los secretos ni los intentos pueden repetir dígitos.",
  "rules.repeats.example": "El secreto tiene dos unos, así que solo se marcan dos de los cuatro.",
  "rules.totals": "Solo totales",
  "rules.totals.text":
    "La versión difícil. Sabes cuántos dígitos son exactos (el cuadrado) y cuántos están presentes (el círculo), pero no cuáles. Con el lápiz del teclado puedes tomar notas privadas.",
  "rules.totals.example": "Un exacto (el 0) y un presente (el 5). Averiguar cuáles es cosa tuya.",
  "rules.clocks": "El reloj",
  "rules.clocks.text":
    "Tienes un solo reloj para toda la partida. Corre mientras eliges tu secreto y después en cada uno de tus turnos. Los intentos son ilimitados. Quién empieza se sortea, y se alterna en la revancha.",
  "rules.end": "Cómo termina",
  "rules.end.text":
    "Si descifras el secreto, ganas en el acto. Pierdes si tu reloj llega a cero, si abandonas o si sigues sin conexión al acabar el periodo de gracia. Contra un bot no hay periodo de gracia: solo corre tu reloj. No hay empates, pero si nadie elige su secreto a tiempo la partida queda anulada.",
};
