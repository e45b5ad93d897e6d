export default {
  "progress.how":
    "Your last ten matches on each kind of terms, beside all those before. Matches against bots count too.",
  "progress.none": "Finish a match, and your figures will be here.",
  "progress.earlier": "Before",
  "progress.recent": "Lately",
  "progress.matches": "Matches",
  "progress.needed": "Guesses to crack a secret",
  "progress.time": "Time for a guess",
  "progress.slips": "Guesses against a clue",
  "progress.first": "Won when moving first",
  "progress.second": "Won when moving second",
  "progress.better": ", which is better",
  "progress.worse": ", which is worse",
};
