/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "learn.you": "Tú",
  "learn.coach": "Guía",
  "learn.secret":
    "Cada cual esconde un número y compite por descifrar el del otro. Escribe cuatro dígitos distintos como secreto y pulsa Listo.",
  "learn.guess":
    "Yo también escondí el mío. Ahora adivínalo: sirven cuatro dígitos distintos cualesquiera.",
  "learn.marks":
    "Cuadrado: el {exact} está en su lugar. Círculos: el {one} y el {other} están, pero en otro lugar. Sin marca: no hay ningún {absent}. Prueba otra vez.",
  "learn.keep": "El {exact} tuvo un cuadrado en el primer lugar, así que déjalo ahí.",
  "learn.swap":
    "Un círculo significa «en otro lugar». Prueba {exact}, {other}, {one} y después el dígito que falta.",
  "learn.last":
    "¡Tres cuadrados! Déjalos y busca el último dígito. Las teclas muestran lo que ya probaste.",
  "learn.done":
    "Ese es todo el juego. En una partida de verdad cada cual tiene además un reloj, y gana quien descifra primero el secreto.",
  "learn.play": "Buscar rival",
};
