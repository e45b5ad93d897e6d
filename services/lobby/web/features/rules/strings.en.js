export default {
  "rules.lead":
    "You and your rival each choose a secret of four or five digits; it may start with zero. Then you take turns to guess each other’s. The first to get it right wins.",
  "rules.secret": "Secret",
  "rules.guess": "Guess",
  "rules.marks": "Every guess earns a clue",
  "rules.marks.text": "In a Positional match, each digit that you try gets one of three marks.",
  "rules.marks.example":
    "The 4 is in its place. The 7 belongs somewhere else. There is no 2, 5 or 3.",
  "rules.repeats": "Repeated digits",
  "rules.repeats.text":
    "A digit is marked only as often as the secret holds it: exact ones first, then from left to right. Under All distinct, neither secrets nor guesses may repeat a digit.",
  "rules.repeats.example": "The secret has two 1s, so only two of the four are marked.",
  "rules.totals": "Totals only",
  "rules.totals.text":
    "The harder game. You learn how many digits are exact (the square) and how many are present (the circle), but not which. The pencil on the keypad keeps your private notes.",
  "rules.totals.example":
    "One exact (the 0) and one present (the 5). Working out which is up to you.",
  "rules.clocks": "The clock",
  "rules.clocks.text":
    "You have one budget of time for the whole match. It runs while you choose your secret, and then on each of your turns. Guesses are unlimited. Who starts is drawn by lot, and swaps in a rematch.",
  "rules.end": "How it ends",
  "rules.end.text":
    "Crack the secret and you win at once. You lose if your clock reaches zero, if you resign, or if you stay disconnected past the grace period. Against a bot there is no grace period: only your clock runs. There are no draws, but if nobody chooses a secret in time the match is void.",
};
