//! What the players of one match know to be true, and where the server has said otherwise.

use std::collections::BTreeSet;
use std::time::Duration;

use picas_protocol::{MatchId, MatchResult, Message, Phase, PlayerId, Reason, Row, View};
use picas_rules::{Answer, Code, Terms};

/// What the promise of fair time leaves open.
const FAIR_TO_WITHIN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    WrongMarks,
    WrongSecret,
    LostGuess,
    TwoResults,
    WrongResult,
    LeakedSecret,
    UnearnedTimeout,
    LostMatch,
    WrongRefusal,
}

impl Violation {
    pub fn name(self) -> &'static str {
        match self {
            Self::WrongMarks => "wrong_marks",
            Self::WrongSecret => "wrong_secret",
            Self::LostGuess => "lost_guess",
            Self::TwoResults => "two_results",
            Self::WrongResult => "wrong_result",
            Self::LeakedSecret => "leaked_secret",
            Self::UnearnedTimeout => "unearned_timeout",
            Self::LostMatch => "lost_match",
            Self::WrongRefusal => "wrong_refusal",
        }
    }
}

/// Arrays are by seat.
pub struct Audit {
    pub id: MatchId,
    terms: Terms,
    players: [PlayerId; 2],
    /// They differ, and no guess is either of them until the last.
    pub secrets: [Code; 2],
    pub is_ready: [bool; 2],
    pub acknowledged: [Vec<Code>; 2],
    /// The time that each has taken by choice.
    pub spent: [Duration; 2],
    /// The longest that either has stayed away by choice.
    pub longest_absence: Duration,
    /// What the last command that was sent must lead to.
    pub expected: Option<MatchResult>,
    told: Option<MatchResult>,
    pub found: BTreeSet<Violation>,
}

impl Audit {
    pub fn new(view: &View, terms: Terms, secrets: [Code; 2]) -> Self {
        Self {
            id: view.id,
            terms,
            players: view.seats.each_ref().map(|seat| seat.player.id),
            secrets,
            is_ready: [false; 2],
            acknowledged: Default::default(),
            spent: Default::default(),
            longest_absence: Duration::ZERO,
            expected: None,
            told: None,
            found: BTreeSet::new(),
        }
    }

    pub fn seat_of(&self, player: PlayerId) -> Option<u8> {
        (0..2).find(|&seat| self.players[usize::from(seat)] == player)
    }

    /// Checks a message that a player or a spectator got.
    pub fn hear(&mut self, viewer: PlayerId, message: &Message, text: &str) {
        let (id, phase) = match (message, message.moment()) {
            (Message::Match { view }, _) => (view.id, view.phase),
            (_, Some(at)) => (at.r#match, at.phase),
            _ => (self.id, Phase::Playing),
        };
        if id != self.id {
            return;
        }
        // In the text, so that a field which the protocol doesn't have is caught too.
        let leaks = |seat: usize| {
            self.players[seat] != viewer && text.contains(&format!("\"{}\"", self.secrets[seat]))
        };
        let is_over = phase == Phase::Ended || self.expected.is_some();
        self.flag(Violation::LeakedSecret, !is_over && (leaks(0) || leaks(1)));
        match message {
            Message::Match { view } => self.check_view(view),
            Message::Guessed { seat, row, .. } => self.check_row(usize::from(*seat != 0), row),
            Message::Ended { result, secrets, .. } => self.check_end(*result, secrets.each_ref()),
            _ => {}
        }
    }

    /// Checks the view that the server gives after the end.
    pub fn conclude(&mut self, view: &View) {
        self.check_view(view);
        for (seat, acknowledged) in view.seats.iter().zip(&self.acknowledged) {
            let is_there = |(index, code): (usize, &Code)| {
                seat.rows.get(index).is_some_and(|row| row.digits == code.to_string())
            };
            if view.result.is_none_or(|it| it.reason != Reason::Aborted)
                && !acknowledged.iter().enumerate().all(is_there)
            {
                self.found.insert(Violation::LostGuess);
            }
        }
        let Some(result) = view.result else { return self.flag(Violation::TwoResults, true) };
        let ran_out =
            |seat: usize| self.spent[seat] + FAIR_TO_WITHIN >= self.terms.clock().duration();
        let (violation, is_right) = match result.reason {
            Reason::Timeout => {
                (Violation::UnearnedTimeout, ran_out(usize::from(result.winner == Some(0))))
            }
            Reason::Void => (Violation::UnearnedTimeout, ran_out(0) || ran_out(1)),
            Reason::Forfeit => (
                Violation::UnearnedTimeout,
                self.longest_absence + FAIR_TO_WITHIN > Duration::from_millis(view.grace_ms)
                    && !self.longest_absence.is_zero(),
            ),
            Reason::Aborted => (Violation::LostMatch, false),
            _ => (Violation::WrongResult, self.expected == Some(result)),
        };
        self.flag(violation, !is_right);
    }

    fn check_view(&mut self, view: &View) {
        for (seat, shown) in view.seats.iter().enumerate() {
            shown.rows.iter().for_each(|row| self.check_row(seat, row));
        }
        if let Some(result) = view.result {
            self.check_end(result, view.seats.each_ref().map(|seat| &seat.secret));
        }
    }

    fn check_row(&mut self, seat: usize, row: &Row) {
        let right = Code::parse(&row.digits, &self.terms).ok().map(|code| {
            let answer = Answer::new(self.secrets[1 - seat], code, self.terms.format());
            Row::from(&picas_rules::Row { index: row.index, code, answer })
        });
        self.flag(Violation::WrongMarks, right.as_ref() != Some(row));
    }

    fn check_end(&mut self, result: MatchResult, revealed: [&Option<String>; 2]) {
        let before = self.told.replace(result);
        self.flag(Violation::TwoResults, before.is_some_and(|before| before != result));
        for (seat, revealed) in revealed.into_iter().enumerate() {
            let is_due = self.is_ready[seat] && result.reason != Reason::Aborted;
            self.flag(
                Violation::WrongSecret,
                revealed.as_ref().map_or(is_due, |it| *it != self.secrets[seat].to_string()),
            );
        }
    }

    fn flag(&mut self, violation: Violation, is_so: bool) {
        self.found.extend(is_so.then_some(violation));
    }
}
