/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "follows.add": "Seguir",
  "follows.remove": "No seguir",
  "blocks.add": "Bloquear",
  "blocks.remove": "Desbloquear",
  "relation.challenge": "Retar",
  "relation.score": "Tu marcador: {score}",
  "relation.new": "Aún no se han enfrentado.",
  "relation.blocked": "Has bloqueado a esta persona. No se le avisa.",
};
