export default {
  "learn.you": "You",
  "learn.coach": "Coach",
  "learn.secret":
    "We each hide a number, and race to crack the other’s. Type four different digits as your secret, and press Ready.",
  "learn.guess": "I have hidden mine too. Now guess it: any four different digits will do.",
  "learn.marks":
    "Square: the {exact} is in the right place. Circles: the {one} and the {other} are in my secret, but elsewhere. No mark: there is no {absent}. Try again.",
  "learn.keep": "The {exact} had a square in the first place, so keep it there.",
  "learn.swap":
    "A circle means “elsewhere”. Try {exact}, {other}, {one}, and then the digit that is left.",
  "learn.last":
    "Three squares! Keep those, and find the last digit. The keys show what you have tried.",
  "learn.done":
    "That’s the whole game. In a real match each of you also has a clock, and whoever cracks the secret first wins.",
  "learn.play": "Find a rival",
};
