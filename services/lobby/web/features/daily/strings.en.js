export default {
  "daily.guesses": "Your guesses",
  "daily.noClock": "There is no clock. Take your time.",
  "daily.past": "A past day doesn’t count for your streak.",
  "daily.newCode": "A new day has begun. Play its code",
  "daily.noSuchDay": "There is no code for {date}. Is this device’s date right?",
  "daily.earlier": "The day before",
  "daily.later": "The day after",
  "daily.solved": "Cracked in {guesses}",
  "daily.others": "How others did",
  "daily.first": "You are the first to crack it.",
  "daily.compared":
    "Others who cracked it: {rest}. Those who needed more guesses than you: {slower}.",
  "daily.needed": "Guesses",
  "daily.players": "Players",
};
