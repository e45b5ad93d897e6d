/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "friends.manage": "Buscar o editar",
  "friends.none":
    "Aún no sigues a nadie. Sigue a tu rival tras una partida, o búscalo por su nombre.",
  "friends.away": "Nadie a quien sigues está en línea.",
  "friends.challenge": "Retar",
  "friends.find": "Buscar a alguien",
  "friends.name": "El principio del nombre de una cuenta",
  "friends.search": "Buscar",
  "friends.notFound": "Ninguna cuenta tiene un nombre que empiece así.",
  "friends.following": "Sigues a",
  "friends.blocked": "Has bloqueado a",
  "friends.privacy": "Tu estado, para quienes te siguen",
  "friends.visible": "Visible",
  "friends.hidden": "Oculto",
  "status.online": "En línea",
  "status.playing": "Jugando",
  "status.offline": "Sin conexión",
};
