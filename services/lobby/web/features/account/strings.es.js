/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "account.fromPlatform": "Para jugar, abre Picas desde el sitio donde tienes tu cuenta.",
  "account.way": "¿Tienes cuenta?",
  "account.new": "Aún no",
  "account.known": "Sí",
  "account.name": "Nombre",
  "account.password": "Contraseña",
  "account.choosePassword": "Contraseña, de 8 caracteres o más",
  "account.newPassword": "Contraseña nueva",
  "account.register": "Crear la cuenta",
  "account.logIn": "Entrar",
  "account.logOut": "Cerrar sesión",
  "account.why": "No pedimos tu correo, así que no podrás recuperar la contraseña si la pierdes.",
  "account.why.guest":
    "Conservas tus partidas y puedes jugar por puntos. No pedimos tu correo, así que no podrás recuperar la contraseña si la pierdes.",
  "account.leavesGuest": "Lo que has jugado aquí sin cuenta no pasará a tu cuenta.",
  "account.wrongLogin": "Ninguna cuenta tiene ese nombre y esa contraseña.",
  "account.change": "Cambiar la contraseña",
  "account.change.what": "Se cerrará tu sesión en los demás dispositivos.",
  "account.changed": "Tu contraseña ha cambiado.",
  "account.data": "Tus datos",
  "account.data.what": "Guardamos tu nombre, tus partidas y tus puntuaciones.",
  "account.export": "Descargarlos",
  "account.delete": "Eliminar mis datos",
  "account.delete.what":
    "Tu nombre, tu historial y tus puntuaciones se borran para siempre. Tus rivales conservan sus partidas, sin tu nombre.",
  "account.delete.yes": "Eliminar para siempre",
};
