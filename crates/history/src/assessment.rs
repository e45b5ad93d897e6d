//! What the checker reports about a match.

use std::time::Duration;

use picas_protocol::MatchResult;

/// A way in which the server broke a promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    WrongMarks,
    WrongSecret,
    /// A move that was acknowledged or shown is missing later.
    LostGuess,
    TwoResults,
    WrongResult,
    LeakedSecret,
    /// A player lost on time or by forfeit before their time was up.
    UnearnedTimeout,
    LostMatch,
    WrongRefusal,
    /// Two clients, or one client at two times, got different versions of the same event, guess or
    /// setup.
    TwoHistories,
    OutOfOrder,
    /// A turn cost more than the rules of fair time allow.
    Overcharge,
    /// A turn cost less than the rules of fair time require.
    OverCredit,
    /// The time given back in a turn is not the time that was announced.
    MisreportedCredit,
    /// The match went on after a clock or a grace period had run out.
    MissedDeadline,
    /// The database's record of a match differs from what its players saw.
    WrongRecord,
    /// A player's totals or history, or a tournament, count one of their results twice, or not at all.
    MiscountedResult,
    /// A player's rating did not move by the changes that they were told of.
    WrongRating,
    /// A tournament made a pairing twice, lost one, or made one that its rules forbid.
    WrongPairing,
    /// A tournament's standings are not those that follow from its results.
    WrongStandings,
}

impl Violation {
    pub const ALL: [Self; 20] = [
        Self::WrongMarks,
        Self::WrongSecret,
        Self::LostGuess,
        Self::TwoResults,
        Self::WrongResult,
        Self::LeakedSecret,
        Self::UnearnedTimeout,
        Self::LostMatch,
        Self::WrongRefusal,
        Self::TwoHistories,
        Self::OutOfOrder,
        Self::Overcharge,
        Self::OverCredit,
        Self::MisreportedCredit,
        Self::MissedDeadline,
        Self::WrongRecord,
        Self::MiscountedResult,
        Self::WrongRating,
        Self::WrongPairing,
        Self::WrongStandings,
    ];

    /// The load tester's files have these names, so they must not change.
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
            Self::TwoHistories => "two_histories",
            Self::OutOfOrder => "out_of_order",
            Self::Overcharge => "overcharge",
            Self::OverCredit => "over_credit",
            Self::MisreportedCredit => "misreported_credit",
            Self::MissedDeadline => "missed_deadline",
            Self::WrongRecord => "wrong_record",
            Self::MiscountedResult => "miscounted_result",
            Self::WrongRating => "wrong_rating",
            Self::WrongPairing => "wrong_pairing",
            Self::WrongStandings => "wrong_standings",
        }
    }
}

/// One violation that the checker found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub violation: Violation,
    /// A description for a person to read. It never includes a secret.
    pub detail: String,
}

/// The checker's result for one match. Each duration is the largest error of its kind in the match,
/// including errors within the tolerance.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub findings: Vec<Finding>,
    /// `None` if nobody was told of an end.
    pub result: Option<MatchResult>,
    pub overcharge: Duration,
    pub over_credit: Duration,
    pub deadline_delay: Duration,
}

impl Assessment {
    pub(crate) fn add(&mut self, violation: Violation, detail: impl Into<String>) {
        self.findings.push(Finding { violation, detail: detail.into() });
    }
}
