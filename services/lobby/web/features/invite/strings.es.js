/** @type {Record<keyof typeof import("./strings.en.js").default, string>} */
export default {
  "invite.send": "Envía este enlace a tu rival",
  "invite.how": "La partida empieza cuando acepte y tú también estés aquí.",
  "invite.link": "Enlace de la invitación",
  "invite.message": "¿Puedes descifrar mi número?",
  "invite.cancel": "Cancelar la oferta",
  "invite.cancelling": "Cancelando…",
  "invite.challenge": "{name} te desafía",
  "invite.accept": "Aceptar y jugar",
  "invite.away": "Esperando a que vuelva {name}. La partida empezará sola.",
  "invite.absent": "{name} salió un momento. Acepta, y la partida empezará cuando vuelva.",
  "invite.alias": "Juegas como {name}.",
  "invite.rename": "Cambiar nombre",
  "invite.rated": "Esta partida es puntuable, así que necesitas una cuenta. Luego volverás aquí.",
  "invite.rated.platform":
    "Esta partida es puntuable. Abre {site} desde el sitio donde tienes tu cuenta, y luego este enlace otra vez.",

  "invite.challenged": "Tu reto está enviado",
  "invite.lasts": "Sigue abierto cinco minutos. Mientras tanto puedes salir de esta página.",
  "invite.awaited": "Esperando la respuesta de {name}",
  "invite.withdraw": "Retirar el reto",
};
