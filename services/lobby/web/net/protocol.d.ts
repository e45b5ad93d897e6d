// Generated from docs/protocol.schema.json by `npm run generate`. Do not edit.

export type AnyDefinition =
  | Digits
  | ErrorCode
  | Format
  | Level
  | Mark
  | MatchId
  | MatchResult
  | Message
  | Name
  | Offer
  | OfferId
  | Phase
  | Phrase
  | Player
  | PlayerId
  | Reason
  | Request
  | Row
  | Seat
  | Series
  | Terms
  | TournamentId
  | View;
export type Digits = string;
export type ErrorCode =
  | "account_required"
  | "already_playing"
  | "already_ready"
  | "already_registered"
  | "bad_message"
  | "bad_request"
  | "banned"
  | "forbidden"
  | "invalid_code"
  | "invalid_name"
  | "invalid_password"
  | "invalid_terms"
  | "key_reused"
  | "list_full"
  | "maintenance"
  | "match_live"
  | "match_over"
  | "method_not_allowed"
  | "name_fixed"
  | "name_taken"
  | "no_database"
  | "no_such_match"
  | "no_such_player"
  | "no_such_tournament"
  | "not_a_player"
  | "not_found"
  | "not_host"
  | "not_your_turn"
  | "offensive_name"
  | "offer_gone"
  | "own_offer"
  | "owner_away"
  | "paused"
  | "people_only"
  | "rate_limited"
  | "removed"
  | "server_full"
  | "switched_off"
  | "too_large"
  | "too_many_guesses"
  | "too_many_offers"
  | "too_many_tournaments"
  | "too_many_watches"
  | "tournament_full"
  | "tournament_over"
  | "unauthorized"
  | "unavailable"
  | "wrong_index"
  | "wrong_password";
export type Format = "positional" | "totals";
export type Level = "easy" | "medium" | "hard";
export type Mark = "exact" | "present" | "absent";
export type MatchId = string;
export type Reason =
  "cracked" | "timeout" | "resigned" | "forfeit" | "void" | "aborted" | "cancelled";
export type Message =
  | {
      id: number;
      kept_seek?: boolean;
      match?: MatchId | null;
      offer?: OfferId | null;
      type: "ok";
    }
  | {
      code: ErrorCode;
      id?: number;
      message: string;
      retry_after_ms?: number;
      type: "error";
    }
  | {
      last_match: MatchId | null;
      match?: MatchId | null;
      offers: Offer[];
      player: Player;
      seek: Terms | null;
      token: string;
      type: "welcome";
    }
  | {
      type: "match";
      view: View;
    }
  | {
      match: MatchId;
      type: "rematch_offered";
    }
  | {
      match: MatchId;
      type: "rematch_declined";
      withdrawn?: boolean;
    }
  | {
      offer: Offer;
      type: "challenged";
    }
  | {
      declined?: boolean;
      offer: OfferId;
      type: "challenge_closed";
    }
  | {
      match: MatchId;
      phrase: Phrase;
      seat: number;
      type: "said";
    }
  | {
      clocks_ms: [number, number];
      grace_left: [number | null, number | null];
      match: MatchId;
      phase: Phase;
      running: [boolean, boolean];
      seat: number;
      seq: number;
      turn: number | null;
      type: "readied";
    }
  | {
      clocks_ms: [number, number];
      digits: string;
      exact?: number;
      grace_left: [number | null, number | null];
      index: number;
      marks?: Mark[];
      match: MatchId;
      phase: Phase;
      present?: number;
      running: [boolean, boolean];
      seat: number;
      seq: number;
      turn: number | null;
      type: "guessed";
    }
  | {
      clocks_ms: [number, number];
      grace_left: [number | null, number | null];
      grace_left_ms: number;
      match: MatchId;
      phase: Phase;
      running: [boolean, boolean];
      seat: number;
      seq: number;
      turn: number | null;
      type: "away";
    }
  | {
      clocks_ms: [number, number];
      grace_left: [number | null, number | null];
      match: MatchId;
      phase: Phase;
      running: [boolean, boolean];
      seat: number;
      seq: number;
      turn: number | null;
      type: "back";
    }
  | {
      cause: string;
      clocks_ms: [number, number];
      credit_ms: number;
      grace_left: [number | null, number | null];
      match: MatchId;
      phase: Phase;
      running: [boolean, boolean];
      seat: number;
      seq: number;
      turn: number | null;
      type: "clocks";
    }
  | {
      clocks_ms: [number, number];
      grace_left: [number | null, number | null];
      match: MatchId;
      phase: Phase;
      result: MatchResult;
      running: [boolean, boolean];
      secrets: [string | null, string | null];
      seq: number;
      turn: number | null;
      type: "ended";
    };
export type OfferId = string;
export type PlayerId = string;
export type Name = string;
export type Phase = "choosing" | "playing" | "ended";
export type TournamentId = string;
export type Phrase =
  "hello" | "good_luck" | "so_close" | "oops" | "well_played" | "good_game" | "thanks" | "goodbye";
export type Request = {
  id?: number;
} & Request1;
export type Request1 =
  | {
      token: string;
      type: "hello";
    }
  | {
      type: "ping";
    }
  | {
      private?: boolean;
      terms: Terms;
      type: "offer";
    }
  | {
      offer: string;
      type: "cancel";
    }
  | {
      offer: string;
      type: "accept";
    }
  | {
      terms: Terms;
      type: "seek";
    }
  | {
      type: "unseek";
    }
  | {
      keep_seek?: boolean;
      level: Level;
      terms: Terms;
      type: "practice";
    }
  | {
      match: string;
      secret: Digits;
      type: "ready";
    }
  | {
      digits: Digits;
      index: number;
      match: string;
      type: "guess";
    }
  | {
      match: string;
      type: "resign";
    }
  | {
      match: string;
      type: "rematch";
    }
  | {
      match: string;
      type: "decline";
    }
  | {
      match: string;
      type: "watch";
    }
  | {
      match: string;
      type: "unwatch";
    }
  | {
      tournament: string;
      type: "join";
    }
  | {
      tournament: string;
      type: "leave";
    }
  | {
      player: string;
      terms: Terms;
      type: "challenge";
    }
  | {
      offer: string;
      type: "decline_challenge";
    }
  | {
      match: string;
      phrase: Phrase;
      type: "say";
    };

export interface MatchResult {
  reason: Reason;
  winner: number | null;
}
export interface Offer {
  away?: boolean;
  expires_in_ms?: number | null;
  id: OfferId;
  player: Player;
  private: boolean;
  terms: Terms;
  to?: PlayerId | null;
}
export interface Player {
  account?: boolean;
  bot?: Level | null;
  bot_account?: boolean;
  deleted?: boolean;
  id: PlayerId;
  name: Name;
}
export interface Terms {
  clock_ms: number;
  format: Format;
  length: number;
  rated?: boolean;
  repeats: boolean;
}
export interface View {
  clocks_ms: [number, number];
  first: number;
  grace_ms: number;
  id: MatchId;
  phase: Phase;
  result: MatchResult | null;
  running: [boolean, boolean];
  seats: [Seat, Seat];
  seq: number;
  series?: Series;
  terms: Terms;
  tournament?: TournamentId | null;
  turn: number | null;
  you: number | null;
}
export interface Seat {
  credited_ms?: {
    [k: string]: number;
  };
  grace_left_ms: number | null;
  player: Player;
  ready: boolean;
  row_count: number;
  rows: Row[];
  secret: string | null;
}
export interface Row {
  digits: string;
  exact?: number;
  index: number;
  marks?: Mark[];
  present?: number;
}
export interface Series {
  played: number;
  wins: [number, number];
}
