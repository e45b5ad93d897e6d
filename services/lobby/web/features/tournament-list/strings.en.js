export default {
  "kind.arena": "Arena",
  "kind.swiss": "Swiss",
  "count.players.one": "1 player",
  "count.players.other": "{count} players",
  "count.rounds.one": "1 round",
  "count.rounds.other": "{count} rounds",

  "listed.open": "Open",
  "listed.running": "Being played",
  "listed.waiting": "Waiting for players",
  "listed.starts": "Starts: {time}",
  "listed.gone": "This tournament is over",
  "listed.none": "No public tournament is on.",
  "listed.official": "OFFICIAL",
};
