export default {
  "invite.send": "Send this link to your rival",
  "invite.how": "The match starts when they accept and you are both here.",
  "invite.link": "Invitation link",
  "invite.message": "Can you crack my number?",
  "invite.cancel": "Cancel the offer",
  "invite.cancelling": "Cancelling…",
  "invite.challenge": "{name} challenges you",
  "invite.accept": "Accept and play",
  "invite.away": "Waiting for {name} to come back. The match will start by itself.",
  "invite.absent": "{name} has stepped away. Accept, and the match starts when they are back.",
  "invite.alias": "You play as {name}.",
  "invite.rename": "Change name",
  "invite.rated": "This match is rated, so you need an account. You’ll come straight back here.",
  "invite.rated.platform":
    "This match is rated. Open {site} from the site where you have your account, and then this link again.",

  "invite.challenged": "Your challenge is sent",
  "invite.lasts": "It stays open for five minutes. You can leave this page meanwhile.",
  "invite.awaited": "Waiting for {name} to answer",
  "invite.withdraw": "Withdraw the challenge",
};
