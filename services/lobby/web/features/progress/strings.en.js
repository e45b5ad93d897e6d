export default {
  "trend.how":
    "Your last ten matches on each kind of terms, beside all those before. Matches against bots count too.",
  "trend.none": "Finish a match, and your figures will be here.",
  "trend.earlier": "Before",
  "trend.recent": "Lately",
  "trend.matches": "Matches",
  "trend.needed": "Guesses to crack a secret",
  "trend.time": "Time for a guess",
  "trend.slips": "Guesses against a clue",
  "trend.first": "Won when moving first",
  "trend.second": "Won when moving second",
  "trend.better": ", which is better",
  "trend.worse": ", which is worse",
};
