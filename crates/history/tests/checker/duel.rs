//! Builds the history of one match step by step, as a server and two clients would produce it.
//! Instants are in milliseconds, and arrays are indexed by seat.

use std::time::Duration;

use picas_history::{Conditions, Fault, FaultWindow, History, SocketEvent, Violation};
use picas_protocol::{Command, Digits, ErrorCode, MatchId, Message, PlayerId};
use serde_json::{Value, json};
use tokio::time::Instant;

pub const CLOCK: u64 = 60_000;
pub const GRACE: u64 = 4_000;
pub const SECRETS: [&str; 2] = ["1234", "5678"];

/// A guess that shares no digit with either secret.
pub const MISS: &str = "9090";

const ID: &str = "Match00000000000000000";
const PLAYERS: [&str; 2] = ["Zero000000000000000000", "One0000000000000000000"];

/// A scripted match whose history can be checked. Each player starts on the presence node that has
/// their seat's number, and seat 0 moves first.
pub struct Duel {
    history: History,
    origin: Instant,
    now: u64,
    faults: Vec<FaultWindow>,
    is_connected: [bool; 2],
    /// The match as the server shows it.
    pub view: Value,
}

impl Duel {
    /// Both have chosen their secrets at instant 0, and seat 0 is on turn.
    pub fn playing() -> Self {
        let seat = |id| json!({"player": {"id": id, "name": "Ana"}, "ready": false, "row_count": 0, "rows": []});
        let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": CLOCK});
        let view = json!({
            "id": ID, "seq": 0, "terms": terms, "grace_ms": GRACE, "phase": "choosing", "first": 0,
            "clocks_ms": [CLOCK, CLOCK], "running": [true, true], "seats": PLAYERS.map(seat),
        });
        let origin = Instant::now();
        let (history, faults, is_connected) = (History::new(origin), Vec::new(), [false; 2]);
        let mut duel = Self { history, origin, now: 0, faults, is_connected, view };
        duel.connect(0, 0).connect(1, 1);
        for (seat, secret) in SECRETS.into_iter().enumerate() {
            let ready = Command::Ready { r#match: ID.into(), secret: Digits(secret.into()) };
            duel.call(seat, &ready, Ok(()));
            duel.view["seats"][seat]["ready"] = true.into();
            if seat == 1 {
                (duel.view["phase"], duel.view["turn"]) = ("playing".into(), 0.into());
            }
            duel.announce(json!({"type": "readied", "seat": seat}));
        }
        duel
    }

    pub fn at(&mut self, now: u64) -> &mut Self {
        self.now = now;
        self
    }

    /// The server gives the right answer, and takes `charge` off the clock.
    pub fn guess(&mut self, seat: usize, digits: &str, charge: u64) -> &mut Self {
        let exact = if digits == SECRETS[1 - seat] { 4 } else { 0 };
        self.guess_answered(seat, digits, charge, exact)
    }

    pub fn guess_answered(
        &mut self,
        seat: usize,
        digits: &str,
        charge: u64,
        exact: u8,
    ) -> &mut Self {
        let index = self.view["seats"][seat]["row_count"].as_u64().unwrap();
        self.send_guess(seat, digits, Ok(()));
        let mut row = json!({"index": index, "digits": digits, "exact": exact, "present": 0});
        self.view["seats"][seat]["rows"].as_array_mut().unwrap().push(row.clone());
        self.view["seats"][seat]["row_count"] = (index + 1).into();
        self.view["clocks_ms"][seat] =
            (self.view["clocks_ms"][seat].as_u64().unwrap() - charge).into();
        self.view["turn"] = (1 - seat).into();
        (row["type"], row["seat"]) = ("guessed".into(), seat.into());
        self.announce(row)
    }

    /// Records only the command and its answer.
    pub fn send_guess(
        &mut self,
        seat: usize,
        digits: &str,
        answer: Result<(), ErrorCode>,
    ) -> &mut Self {
        let index = self.view["seats"][seat]["row_count"].as_u64().unwrap();
        let guess = Command::Guess { r#match: ID.into(), index, digits: Digits(digits.into()) };
        self.call(seat, &guess, answer)
    }

    pub fn resign(&mut self, seat: usize) -> &mut Self {
        self.call(seat, &Command::Resign { r#match: ID.into() }, Ok(()))
    }

    pub fn credit(&mut self, seat: usize, ms: u64) -> &mut Self {
        self.announce(json!({"type": "clocks", "seat": seat, "credit_ms": ms, "cause": "stall"}))
    }

    /// The player's socket ends, and the rival is told at once.
    pub fn disconnect(&mut self, seat: usize, how: SocketEvent) -> &mut Self {
        self.close(seat, how).announce_away(seat)
    }

    pub fn close(&mut self, seat: usize, how: SocketEvent) -> &mut Self {
        self.history.socket(player(seat), self.instant(self.now), how);
        self.is_connected[seat] = false;
        self
    }

    pub fn announce_away(&mut self, seat: usize) -> &mut Self {
        self.view["seats"][seat]["grace_left_ms"] = GRACE.into();
        self.announce(json!({"type": "away", "seat": seat, "grace_left_ms": GRACE}))
    }

    pub fn announce_back(&mut self, seat: usize) -> &mut Self {
        self.view["seats"][seat]["grace_left_ms"] = Value::Null;
        self.announce(json!({"type": "back", "seat": seat}))
    }

    pub fn connect(&mut self, seat: usize, node: usize) -> &mut Self {
        self.history.socket(player(seat), self.instant(self.now), SocketEvent::Opened(node));
        self.is_connected[seat] = true;
        self.show(seat)
    }

    pub fn end(&mut self, winner: Option<u8>, reason: &str) -> &mut Self {
        self.end_revealing(winner, reason, SECRETS)
    }

    pub fn end_revealing(
        &mut self,
        winner: Option<u8>,
        reason: &str,
        secrets: [&str; 2],
    ) -> &mut Self {
        let result = json!({"winner": winner, "reason": reason});
        (self.view["phase"], self.view["turn"]) = ("ended".into(), Value::Null);
        self.view["result"] = result.clone();
        (0..2).for_each(|seat| self.view["seats"][seat]["secret"] = secrets[seat].into());
        self.announce(json!({"type": "ended", "result": result, "secrets": secrets}))
    }

    /// Sends one player the view as it now stands.
    pub fn show(&mut self, seat: usize) -> &mut Self {
        self.view["you"] = seat.into();
        self.tell(seat, &json!({"type": "match", "view": self.view}))
    }

    /// Sends the next event to each player who is connected.
    pub fn announce(&mut self, fields: Value) -> &mut Self {
        let (event, is_connected) = (self.next_event(fields), self.is_connected);
        (0..2).filter(|&seat| is_connected[seat]).for_each(|seat| _ = self.tell(seat, &event));
        self
    }

    /// Completes an event with the next `seq` and the current state of the match, without sending
    /// it.
    pub fn next_event(&mut self, mut event: Value) -> Value {
        self.view["seq"] = (self.view["seq"].as_u64().unwrap() + 1).into();
        for field in ["seq", "phase", "turn", "clocks_ms", "running"] {
            event[field] = self.view[field].clone();
        }
        event["match"] = ID.into();
        event["grace_left"] = json!([0, 1].map(|seat| &self.view["seats"][seat]["grace_left_ms"]));
        event
    }

    pub fn tell(&mut self, seat: usize, frame: &Value) -> &mut Self {
        let message: Message = serde_json::from_value(frame.clone()).unwrap();
        self.history.heard(
            Some(player(seat)),
            self.instant(self.now),
            &message,
            &frame.to_string(),
        );
        self
    }

    pub fn fault(&mut self, fault: Fault, start: u64, end: u64) -> &mut Self {
        self.faults.push(FaultWindow { fault, span: self.instant(start)..self.instant(end) });
        self
    }

    /// Asserts the kinds of violation that are found when every fault is known.
    #[track_caller]
    pub fn assert_finds(&self, expected: &[Violation]) {
        self.assert_under(&Conditions::exactly(self.faults.clone()), expected);
    }

    /// Like `assert_finds`, but the checker is told that there may have been other faults.
    #[track_caller]
    pub fn assert_finds_from_outside(&self, expected: &[Violation]) {
        self.assert_under(&Conditions::with_known_faults(self.faults.clone()), expected);
    }

    #[track_caller]
    fn assert_under(&self, conditions: &Conditions, expected: &[Violation]) {
        let id: MatchId = ID.parse().unwrap();
        let findings = self.history.check(id, self.instant(self.now), conditions).findings;
        let mut found: Vec<_> = findings.iter().map(|finding| finding.violation).collect();
        found.sort();
        found.dedup();
        assert_eq!(found, expected, "{findings:?}\n{}", self.history.transcript(id));
    }

    fn call(&mut self, seat: usize, command: &Command, answer: Result<(), ErrorCode>) -> &mut Self {
        let now = self.instant(self.now);
        self.history.sent(player(seat), now, command);
        self.history.answered(player(seat), now, command, answer);
        self
    }

    fn instant(&self, ms: u64) -> Instant {
        self.origin + Duration::from_millis(ms)
    }
}

fn player(seat: usize) -> PlayerId {
    PLAYERS[seat].parse().unwrap()
}
