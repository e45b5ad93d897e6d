/** Every key of the English strings. A folder that has strings needs a line here. */
export type StringKey =
  | keyof typeof import("../ui/strings.en.js").default
  | keyof typeof import("../features/account/strings.en.js").default
  | keyof typeof import("../features/invite/strings.en.js").default
  | keyof typeof import("../features/leaderboard/strings.en.js").default
  | keyof typeof import("../features/lobby/strings.en.js").default
  | keyof typeof import("../features/match/strings.en.js").default
  | keyof typeof import("../features/profile/strings.en.js").default
  | keyof typeof import("../features/review/strings.en.js").default
  | keyof typeof import("../features/rules/strings.en.js").default
  | keyof typeof import("../features/projector/strings.en.js").default
  | keyof typeof import("../features/terms/strings.en.js").default
  | keyof typeof import("../features/tournament/strings.en.js").default
  | keyof typeof import("../features/tournament-list/strings.en.js").default
  | keyof typeof import("../features/tournaments/strings.en.js").default;
