// Generated from docs/openapi.json by `npm run generate`. Do not edit.

export type AnyDefinition =
  | Absence
  | AccountCredentials
  | Activity
  | AuditAction
  | AuditEntry
  | AuditLog
  | Better
  | Board
  | CalendarDate
  | CancelledMatch
  | Case
  | CodeTerms
  | Correction
  | CorrectionKind
  | CreatedMatch
  | Credentials
  | Daily
  | DailyGuess
  | DailyResult
  | Deletion
  | Digits
  | Eligibility
  | Entrant
  | Entry
  | EntryStatus
  | ErrorCode
  | Evidence
  | Export
  | Feed
  | Format
  | FoundPlayers
  | Friend
  | FriendList
  | FriendStatus
  | Justification
  | KindProgress
  | LadderProgress
  | Leader
  | Leaderboard
  | Level
  | ListedPlayer
  | LiveMatch
  | LiveMatches
  | Login
  | Logout
  | Maintenance
  | Mark
  | MatchHistory
  | MatchId
  | MatchRecord
  | MatchResult
  | Membership
  | Moderation
  | ModerationQueue
  | Name
  | NamedPlayer
  | NewGuest
  | NewMatch
  | NewRecoveryCode
  | NewReport
  | NoFields
  | NoFields2
  | Offer
  | OfferId
  | OfferPage
  | OpenReport
  | Pairing
  | PairingPage
  | PasswordChange
  | PasswordLogin
  | Phase
  | Placing
  | PlacingHistory
  | Plan
  | PlatformLogin
  | Player
  | PlayerFile
  | PlayerId
  | PlayerList
  | Privacy
  | Problem
  | Profile
  | Progress
  | Queue
  | Rating
  | RatingChange
  | RatingGraph
  | RatingPoint
  | Ratings
  | Reason
  | Recovery
  | RecoveryCodeRenewal
  | Recurrence
  | Refund
  | Relation
  | Rematch
  | Removal
  | Report
  | ReportReason
  | Requirement
  | Results
  | Review
  | Row
  | RowPage
  | Schedule
  | ScheduleList
  | Seat
  | Series
  | Sign
  | Stance
  | Standing
  | StandingPage
  | Tally
  | Terms
  | Timeline
  | Tournament
  | TournamentEntry
  | TournamentId
  | TournamentKind
  | TournamentList
  | TournamentOverview
  | TournamentPhase
  | Verdict
  | View;
export type Absence = "forfeit" | "no_secret" | "busy";
export type Level = "easy" | "medium" | "hard";
export type PlayerId = string;
export type Name = string;
export type Format = "positional" | "totals";
export type AuditAction =
  | "rename"
  | "ban"
  | "unban"
  | "unrank"
  | "rank"
  | "annul"
  | "refund"
  | "close_reports"
  | "appoint"
  | "dismiss"
  | "mark_bot"
  | "unmark_bot"
  | "delete";
export type MatchId = string;
export type CalendarDate = string;
export type Reason =
  "cracked" | "timeout" | "resigned" | "forfeit" | "void" | "aborted" | "cancelled";
export type ReportReason = "solver" | "boosting" | "name" | "stalling";
export type CorrectionKind = "annulled" | "refunded";
export type Mark = "exact" | "present" | "absent";
export type Digits = string;
export type Requirement = never | "admitted" | "settled" | "recent" | "rivals";
export type Entry = {
  at_ms: number;
  clocks_ms: [number, number];
} & Entry1;
export type Entry1 =
  | {
      charged_ms: number;
      seat: number;
      type: "readied";
    }
  | {
      charged_ms: number;
      index: number;
      seat: number;
      type: "guessed";
    }
  | {
      seat: number;
      type: "away";
    }
  | {
      seat: number;
      type: "back";
    }
  | {
      cause: string;
      credit_ms: number;
      seat: number;
      type: "clocks";
    }
  | {
      type: "takeover";
    }
  | {
      charged_ms?: number | null;
      result: MatchResult;
      seat?: number | null;
      type: "ended";
    };
export type EntryStatus = "not_joined" | "active" | "left" | "left_out" | "removed";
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
export type Sign = "few_contradictions" | "near_best" | "even_time";
export type TournamentId = string;
export type FriendStatus = "online" | "playing" | "offline";
export type OfferId = string;
export type Phase = "choosing" | "playing" | "ended";
export type TournamentKind = "arena" | "swiss";
export type Stance = ("here" | "asked" | "declined" | "away") | "playing";
export type TournamentPhase = "waiting" | "running" | "ended" | "cancelled";

export interface AccountCredentials {
  player: Player;
  recovery_code: string;
  token: string;
}
export interface Player {
  account?: boolean;
  bot?: Level | null;
  bot_account?: boolean;
  deleted?: boolean;
  id: PlayerId;
  name: Name;
}
export interface Activity {
  maintenance: Maintenance | null;
  online: number;
  playing: number;
  seeks: Queue[];
}
export interface Maintenance {
  notice: string | null;
}
export interface Queue {
  count: number;
  terms: Terms;
}
export interface Terms {
  clock_ms: number;
  format: Format;
  length: number;
  rated?: boolean;
  repeats: boolean;
}
export interface AuditEntry {
  action: AuditAction;
  at_ms: number;
  detail: string;
  match?: MatchId | null;
  moderator?: Player | null;
  player?: Player | null;
  reason: string;
  rival?: Player | null;
}
export interface AuditLog {
  actions: AuditEntry[];
  next: string | null;
}
export interface Better {
  digits: string;
  expected_left: number;
}
export interface Board {
  rows: Verdict[];
}
export interface Verdict {
  better: Better | null;
  contradicts: number | null;
  digits: string;
  expected_left: number;
  index: number;
  possible_after: number;
  possible_before: number;
  took_ms: number;
}
export interface CancelledMatch {
  id: MatchId;
  result: MatchResult;
}
export interface MatchResult {
  reason: Reason;
  winner: number | null;
}
export interface Case {
  flagged: boolean;
  player: Player;
  reasons: ReportReason[];
  reporters: number;
  since_ms: number;
}
export interface CodeTerms {
  format: Format;
  length: number;
  repeats: boolean;
}
export interface Correction {
  at_ms: number;
  kind: CorrectionKind;
  rating_changes: [number, number];
  reason: string;
}
export interface CreatedMatch {
  id: MatchId;
  players: [Player, Player];
}
export interface Credentials {
  player: Player;
  token: string;
}
export interface Daily {
  date: CalendarDate;
  rows: Row[];
  secret: string | null;
  solved: boolean;
  solvers?: number[] | null;
  streak: number;
  terms: CodeTerms;
}
export interface Row {
  digits: string;
  exact?: number;
  index: number;
  marks?: Mark[];
  present?: number;
}
export interface DailyGuess {
  digits: Digits;
  index: number;
}
export interface DailyResult {
  date: CalendarDate;
  guesses: string[];
  solved: boolean;
  streak: number;
}
export interface Deletion {
  password?: string | null;
}
export interface Eligibility {
  missing: Requirement[];
  rivals: number;
  rivals_needed: number;
}
export interface Entrant {
  id?: string;
  name?: string | null;
  subject?: string | null;
}
export interface Evidence {
  contradictions: number;
  guesses: number;
  signs: Sign[];
  strength: number;
  summary: string;
  time_correlation: number;
}
export interface Export {
  blocks: Player[];
  daily: DailyResult[];
  follows: Player[];
  hides_status: boolean;
  matches: MatchRecord[];
  membership: Membership;
  next: string | null;
  profile: Profile;
  progress: Progress;
  reports: NewReport[];
  tournaments: Placing[];
}
export interface MatchRecord {
  annulled?: boolean;
  ended_at_ms: number;
  first: number;
  guesses: [number, number];
  id: MatchId;
  players: [Player, Player];
  ratings: [RatingChange, RatingChange] | null;
  result: MatchResult;
  started_at_ms: number;
  terms: Terms;
  tournament?: TournamentId | null;
}
export interface RatingChange {
  after: number;
  before: number;
}
export interface Membership {
  ban_reason?: string | null;
  banned: boolean;
  banned_until_ms?: number | null;
  has_password: boolean;
  has_recovery_code: boolean;
  moderator: boolean;
  player: Player;
  ranked: boolean;
  subject?: string | null;
}
export interface Profile {
  created_at_ms: number;
  ladder?: LadderProgress;
  losses: number;
  player: Player;
  ratings: Ratings;
  wins: number;
}
export interface LadderProgress {
  positional: Eligibility;
  totals: Eligibility;
}
export interface Ratings {
  positional: Rating;
  totals: Rating;
}
export interface Rating {
  deviation: number;
  games: number;
  rating: number;
}
export interface Progress {
  kinds: KindProgress[];
}
export interface KindProgress {
  earlier: Tally;
  recent: Tally;
  terms: CodeTerms;
}
export interface Tally {
  contradictions: number;
  cracked: number;
  first: Results;
  guesses: number;
  guesses_to_crack: number;
  second: Results;
  time_ms: number;
}
export interface Results {
  played: number;
  won: number;
}
export interface NewReport {
  match?: string | null;
  player: string;
  reason: ReportReason;
}
export interface Placing {
  ended_at_ms: number;
  name: string;
  players: number;
  points: number;
  rank: number;
  tournament: TournamentId;
}
export interface Feed {
  cursor: string;
  has_more: boolean;
  results: Report[];
}
export interface Report {
  annulled?: boolean;
  correction?: Correction | null;
  ended_at_ms: number;
  first: number;
  guesses: [number, number];
  id: MatchId;
  players: [Player, Player];
  ratings: [RatingChange, RatingChange] | null;
  result: MatchResult;
  started_at_ms: number;
  subjects: [string | null, string | null];
  tag?: string | null;
  terms: Terms;
  tournament?: TournamentId | null;
}
export interface FoundPlayers {
  players: Membership[];
}
export interface Friend {
  match?: MatchId | null;
  player: Player;
  status: FriendStatus;
}
export interface FriendList {
  players: Friend[];
}
export interface Justification {
  reason: string;
}
export interface Leader {
  deviation: number;
  games: number;
  player: Player;
  rank: number;
  rating: number;
}
export interface Leaderboard {
  leaders: Leader[];
  next: number | null;
}
export interface ListedPlayer {
  player: Player;
}
export interface LiveMatch {
  id: MatchId;
  players: [Player, Player];
  terms: Terms;
}
export interface LiveMatches {
  matches: LiveMatch[];
  total: number;
}
export interface Login {
  name: string;
  password: string;
}
export interface Logout {
  everywhere?: boolean;
}
export interface MatchHistory {
  matches: MatchRecord[];
  next: string | null;
}
export interface Moderation {
  ban_ms?: number | null;
  banned?: boolean | null;
  bot_account?: boolean | null;
  moderator?: boolean | null;
  name?: string | null;
  note?: string | null;
  ranked?: boolean | null;
  reason?: string | null;
}
export interface ModerationQueue {
  cases: Case[];
  total: number;
}
export interface NamedPlayer {
  player: string;
}
export interface NewGuest {
  name?: string | null;
}
export interface NewMatch {
  first?: number | null;
  players: [Entrant, Entrant];
  public?: boolean | null;
  tag?: string | null;
  terms: Terms;
  wait_ms?: number | null;
}
export interface NewRecoveryCode {
  recovery_code: string;
}
export interface NoFields {}
export interface NoFields2 {}
export interface Offer {
  away?: boolean;
  expires_in_ms?: number | null;
  id: OfferId;
  player: Player;
  private: boolean;
  terms: Terms;
  to?: PlayerId | null;
}
export interface OfferPage {
  offers: Offer[];
  total: number;
}
export interface OpenReport {
  at_ms: number;
  match?: MatchId | null;
  reason: ReportReason;
  reporter?: Player | null;
}
export interface Pairing {
  first: number;
  id: MatchId;
  players: [Player, Player];
  result: MatchResult | null;
  round?: number | null;
  unplayed?: boolean;
}
export interface PairingPage {
  matches: Pairing[];
  next: number | null;
}
export interface PasswordChange {
  new_password: string;
  password: string;
}
export interface PasswordLogin {
  even_if_banned?: boolean;
  guest_token?: string | null;
  name: string;
  password: string;
}
export interface PlacingHistory {
  next: string | null;
  tournaments: Placing[];
}
export interface Plan {
  duration_ms?: number | null;
  kind: TournamentKind;
  legs?: number | null;
  name: string;
  pause_ms?: number | null;
  private?: boolean;
  rounds?: number | null;
  starts_in_ms?: number | null;
  terms: Terms;
}
export interface PlatformLogin {
  even_if_banned?: boolean;
  guest_token?: string | null;
  jwt: string;
}
export interface PlayerFile {
  actions: AuditEntry[];
  ban_reason?: string | null;
  banned: boolean;
  banned_until_ms?: number | null;
  evidence?: Evidence | null;
  has_password: boolean;
  has_recovery_code: boolean;
  moderator: boolean;
  player: Player;
  ranked: boolean;
  reports: OpenReport[];
  subject?: string | null;
}
export interface PlayerList {
  players: ListedPlayer[];
}
export interface Privacy {
  hides_status: boolean;
}
export interface Problem {
  code: ErrorCode;
  detail: string;
  status: number;
  title: string;
}
export interface RatingGraph {
  points: RatingPoint[];
}
export interface RatingPoint {
  at_ms: number;
  deviation: number;
  rating: number;
}
export interface Recovery {
  guest_token?: string | null;
  name: string;
  new_password: string;
  recovery_code: string;
}
export interface RecoveryCodeRenewal {
  password: string;
}
export interface Recurrence {
  every_ms: number;
  first_at_ms?: number;
  plan: Plan;
}
export interface Refund {
  has_more: boolean;
  matches: number;
}
export interface Relation {
  blocks: boolean;
  follows: boolean;
  losses: number;
  wins: number;
}
export interface Rematch {
  next: MatchId | null;
  seats: [Stance, Stance];
}
export interface Removal {
  player: string;
}
export interface Review {
  seats: [Board, Board];
}
export interface RowPage {
  next: number | null;
  rows: Row[];
}
export interface Schedule {
  every_ms: number;
  first_at_ms: number;
  id: string;
  latest?: TournamentId | null;
  latest_at_ms?: number | null;
  plan: Plan;
}
export interface ScheduleList {
  schedules: Schedule[];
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
export interface Series {
  played: number;
  wins: [number, number];
}
export interface Standing {
  active: boolean;
  byes: number;
  match?: MatchId | null;
  played: number;
  player: Player;
  points: number;
  rank: number;
  rivals_points: number;
  second_wins: number;
}
export interface StandingPage {
  next: number | null;
  standings: Standing[];
}
export interface Timeline {
  entries: Entry[];
  next: number | null;
}
export interface Tournament {
  code: string;
  countdown_ms?: number | null;
  duration_ms?: number | null;
  host: Player;
  id: TournamentId;
  kind: TournamentKind;
  legs?: number | null;
  live_matches: number;
  matches_end_in_ms?: number | null;
  name: Name;
  official: boolean;
  on_hold: boolean;
  pause_ms?: number | null;
  phase: TournamentPhase;
  players: number;
  private: boolean;
  round?: number | null;
  rounds?: number | null;
  starts_at_ms?: number | null;
  starts_in_ms?: number | null;
  terms: Terms;
}
export interface TournamentEntry {
  has_bye: boolean;
  is_paired: boolean;
  reason?: Absence | null;
  standing?: Standing | null;
  status: EntryStatus;
}
export interface TournamentList {
  tournaments: Tournament[];
}
export interface TournamentOverview {
  boards: Pairing[];
  standings: Standing[];
  tournament: Tournament;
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
