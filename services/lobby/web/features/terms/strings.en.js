export default {
  "form.length": "Length",
  "form.repeats": "Digits",
  "form.clock": "Clock for each player",
  "form.positional": "Every digit gets its own mark.",
  "form.totals": "You learn how many, but not which.",
  "form.stakes": "Kind of match",
};
