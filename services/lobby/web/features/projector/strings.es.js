/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "projector.boards": "Partidas destacadas",
  "projector.exit": "Salir de esta vista",
  "projector.choosing": "Eligiendo sus secretos",
};
