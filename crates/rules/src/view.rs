//! What each viewer may know. Nothing else decides what is hidden.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::state::ABORT_SEQ_STEP;
use crate::{
    Answer, BySeat, Cause, Code, Event, Match, Millis, Outcome, Phase, Seat, Secret, Setup,
};

/// Guesses are unlimited, so a view holds only the latest of each seat.
pub const ROWS_IN_VIEW: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub setup: Setup,
    /// The viewer's seat; none for a spectator.
    pub you: Option<Seat>,
    pub timing: Timing,
    pub seats: BySeat<SeatView>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatView {
    pub ready: bool,
    pub secret: Option<Secret>,
    pub row_count: u64,
    pub rows: Vec<Row>,
    /// All the time that has been given back, for a viewer who missed the events.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub credited: BTreeMap<Cause, Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub index: u64,
    pub code: Code,
    pub answer: Answer,
}

/// Where a match stands at one instant. It is the same for every viewer.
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

/// An event as every viewer is told of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Announcement {
    pub timing: Timing,
    pub news: PublicEvent,
}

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
    /// The end of a match of which nothing is left but, perhaps, where it `last` stood.
    pub fn abort(last: Option<Timing>) -> Self {
        let timing = Timing {
            seq: last.map_or(0, |it| it.seq).saturating_add(ABORT_SEQ_STEP),
            phase: Phase::Ended,
            turn: None,
            clocks: last.map(|it| it.clocks).unwrap_or_default(),
            running: BySeat::default(),
            move_numbers: last.map(|it| it.move_numbers).unwrap_or_default(),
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
            let count = self.sides[seat].guesses.len();
            SeatView {
                ready: self.is_ready(seat),
                secret: self.secret_shown(seat, viewer),
                row_count: count as u64,
                rows: self.rows(seat, count.saturating_sub(ROWS_IN_VIEW)).collect(),
                credited: self.sides[seat].credited.clone(),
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
        let target = self.sides[seat.rival()].secret;
        let guesses = self.sides[seat].guesses.get(from..).unwrap_or_default();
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
                let last = self.sides[seat].guesses.len().checked_sub(1)?;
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
        let paused = |seat| self.pause(seat, now).is_some_and(|(it, owed)| owed < it.up_to);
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
        self.sides[seat].secret.filter(|_| self.outcome.is_some() || viewer == Some(seat))
    }
}
