//! Builds what players and spectators are shown of a match. This is the only place that decides
//! what is hidden from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::state::ABORT_SEQ_STEP;
use crate::{
    Answer, BySeat, Cause, Code, Event, Match, Millis, Outcome, Phase, Seat, Secret, Setup,
};

/// The most guesses of one seat that a view holds. A match can have any number, so a view has only
/// the latest.
pub const ROWS_IN_VIEW: usize = 200;

/// A snapshot of a match, with only what one player or a spectator may see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub setup: Setup,
    /// The viewer's seat; none for a spectator.
    pub you: Option<Seat>,
    pub timing: Timing,
    pub seats: BySeat<SeatView>,
    pub outcome: Option<Outcome>,
}

/// One player's part of a [`View`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatView {
    pub ready: bool,
    pub secret: Option<Secret>,
    pub row_count: u64,
    pub rows: Vec<Row>,
    /// The total time given back to this seat, by cause, for a viewer who missed the events.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub credited: BTreeMap<Cause, Millis>,
}

/// One guess and its answer. `index` counts the seat's guesses from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub index: u64,
    pub code: Code,
    pub answer: Answer,
}

/// The phase, turn and clocks of a match at one instant. They are the same for every viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    pub seq: u64,
    pub phase: Phase,
    pub turn: Option<Seat>,
    pub clocks: BySeat<Millis>,
    pub running: BySeat<bool>,
    /// See [`Match::move_number`].
    #[serde(rename = "spells")]
    pub move_numbers: BySeat<u64>,
    /// Time until each absent player forfeits, any clock pause included.
    pub graces: BySeat<Option<Millis>>,
}

/// What all viewers are told when an event happens: the event, and the turn and clocks after it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Announcement {
    pub timing: Timing,
    pub news: PublicEvent,
}

/// An [`Event`] as viewers may see it. A guess comes with its answer, and secrets appear only at
/// the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PublicEvent {
    Readied { seat: Seat },
    Guessed { seat: Seat, row: Row },
    Away { seat: Seat },
    Back { seat: Seat },
    Credit { seat: Seat, ms: Millis, cause: Cause },
    Ended { outcome: Outcome, secrets: BySeat<Option<Secret>> },
}

impl Announcement {
    /// Announces that a match was aborted because its log is gone. `last` is its last known timing,
    /// if the caller has one.
    pub fn abort(last: Option<Timing>) -> Self {
        let timing = Timing {
            seq: last.map_or(0, |timing| timing.seq).saturating_add(ABORT_SEQ_STEP),
            phase: Phase::Ended,
            turn: None,
            clocks: last.map(|timing| timing.clocks).unwrap_or_default(),
            running: BySeat::default(),
            move_numbers: last.map(|timing| timing.move_numbers).unwrap_or_default(),
            graces: BySeat::default(),
        };
        Self {
            timing,
            news: PublicEvent::Ended { outcome: Outcome::ABORTED, secrets: BySeat::default() },
        }
    }
}

impl Match {
    pub fn view(&self, viewer: Option<Seat>, now: Millis) -> View {
        let seats = BySeat::from_fn(|seat| {
            let count = self.seats[seat].guesses.len();
            SeatView {
                ready: self.is_ready(seat),
                secret: self.secret_shown(seat, viewer),
                row_count: count as u64,
                rows: self.rows(seat, count.saturating_sub(ROWS_IN_VIEW)).collect(),
                credited: self.seats[seat].credited.clone(),
            }
        });
        View {
            setup: self.setup,
            you: viewer,
            timing: self.timing(now),
            seats,
            outcome: self.outcome,
        }
    }

    /// The seat's guesses from an index on, answered in the match's format.
    pub fn rows(&self, seat: Seat, from: usize) -> impl Iterator<Item = Row> {
        let target = self.seats[seat.rival()].secret;
        let guesses = self.seats[seat].guesses.get(from..).unwrap_or_default();
        guesses.iter().enumerate().filter_map(move |(offset, &code)| {
            let answer = Answer::new(target?.reveal(), code, self.setup.terms.format());
            Some(Row { index: (from + offset) as u64, code, answer })
        })
    }

    /// What viewers are told of the event that was just applied, if anything.
    pub fn announce(&self, event: &Event, now: Millis) -> Option<Announcement> {
        let news = match *event {
            Event::HandedOver | Event::Resumed => return None,
            Event::Readied { seat, .. } => PublicEvent::Readied { seat },
            Event::Guessed { seat, .. } => {
                let last = self.seats[seat].guesses.len().checked_sub(1)?;
                PublicEvent::Guessed { seat, row: self.rows(seat, last).next()? }
            }
            Event::Away { seat, .. } => PublicEvent::Away { seat },
            Event::Back { seat } => PublicEvent::Back { seat },
            Event::Credit { seat, ms, cause, .. } => PublicEvent::Credit { seat, ms, cause },
            Event::Ended(outcome) => PublicEvent::Ended {
                outcome,
                secrets: BySeat::from_fn(|seat| self.secret_shown(seat, None)),
            },
        };
        Some(Announcement { timing: self.timing(now), news })
    }

    pub fn timing(&self, now: Millis) -> Timing {
        let paused = |seat| self.pause(seat, now).is_some_and(|(pause, owed)| owed < pause.up_to);
        Timing {
            seq: self.seq,
            phase: self.phase(),
            turn: self.turn(),
            clocks: BySeat::from_fn(|seat| self.clock_left(seat, now)),
            running: BySeat::from_fn(|seat| self.awaits(seat) && !paused(seat)),
            move_numbers: BySeat::from_fn(|seat| self.move_number(seat)),
            graces: BySeat::from_fn(|seat| self.grace_left(seat, now)),
        }
    }

    fn secret_shown(&self, seat: Seat, viewer: Option<Seat>) -> Option<Secret> {
        self.seats[seat].secret.filter(|_| self.outcome.is_some() || viewer == Some(seat))
    }
}
