use std::collections::{BTreeMap, BTreeSet};

use picas_rules::{BySeat, Millis, Outcome, Reason, Seat};

use crate::{Absence, Entrant, Event, MatchReport, PairingNumber, REST, Score, System};

/// How often an aborted match is played again. A store that keeps losing it would otherwise hold up a
/// round for ever.
const MAX_REPLAYS: u8 = 3;

/// The stage of a tournament.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Waiting,
    Running,
    Ended,
    Cancelled,
}

/// Whether an entrant is being paired and, if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Participation {
    Active,
    Left,
    LeftOut(Absence),
    Removed,
}

/// One match of a tournament. The player in seat 0 moves first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pairing {
    pub players: BySeat<Entrant>,
    /// It counts from 1, and is 0 in an arena.
    pub round: u8,
    /// `None` until the match has ended.
    pub report: Option<MatchReport>,
    leg: u8,
    replays: u8,
}

/// An event that can't follow those before it: the log is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event can't follow the events before it")]
pub struct InvalidEvent;

/// The state of a tournament, built by applying its events in order.
#[derive(Clone, Debug)]
pub struct Tournament {
    pub(crate) system: System,
    pub(crate) phase: Phase,
    pub(crate) entrants: Vec<EntrantState>,
    pub(crate) pairings: Vec<Pairing>,
    /// The pairings that have no result yet.
    pub(crate) open: BTreeSet<PairingNumber>,
    /// The pairings whose second leg or replay is still to be made, and when that is due.
    pub(crate) to_continue: BTreeMap<PairingNumber, Millis>,
    /// The active entrants who have no match, and none to come in this round.
    pub(crate) free: BTreeSet<Entrant>,
    pub(crate) round: u8,
    pub(crate) round_began: Millis,
    pub(crate) bye: Option<Entrant>,
    pub(crate) later_rounds: Vec<Vec<[Entrant; 2]>>,
    pub(crate) last_result_at: Millis,
}

/// One player's part of a tournament's state.
#[derive(Clone, Debug)]
pub(crate) struct EntrantState {
    pub participation: Participation,
    pub score: Score,
    /// Everybody whom they have played or, in a Swiss, been paired with, each once.
    pub rivals: Vec<Entrant>,
    pub last_rival: Option<Entrant>,
    /// How many matches they have played in each seat, and so moving first and second.
    pub seats_held: BySeat<u32>,
    pub last_seat: Option<Seat>,
    /// Their open pairing, or the one that is to be continued.
    pub pairing: Option<PairingNumber>,
    /// When an arena may next pair them.
    pub rested_at: Millis,
}

impl Tournament {
    pub fn new(system: System) -> Self {
        Self {
            system,
            phase: Phase::Waiting,
            entrants: Vec::new(),
            pairings: Vec::new(),
            open: BTreeSet::new(),
            to_continue: BTreeMap::new(),
            free: BTreeSet::new(),
            round: 0,
            round_began: Millis::ZERO,
            bye: None,
            later_rounds: Vec::new(),
            last_result_at: Millis::ZERO,
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Ended | Phase::Cancelled)
    }

    /// The Swiss round that began last. It is 0 before the first, and in an arena.
    pub fn round(&self) -> u8 {
        self.round
    }

    /// Who has the bye in that round.
    pub fn bye(&self) -> Option<Entrant> {
        self.bye
    }

    pub fn pairings(&self) -> &[Pairing] {
        &self.pairings
    }

    /// The pairings that have no result yet.
    pub fn open(&self) -> &BTreeSet<PairingNumber> {
        &self.open
    }

    pub fn participation(&self, entrant: Entrant) -> Participation {
        self.entrants[entrant.index()].participation
    }

    /// The entrant's open pairing, or the one whose second leg or replay they wait for.
    pub fn pairing_of(&self, entrant: Entrant) -> Option<PairingNumber> {
        self.entrants[entrant.index()].pairing
    }

    /// Adds an event that was decided at `now`.
    pub fn apply(&mut self, now: Millis, event: &Event) -> Result<(), InvalidEvent> {
        if !self.can_apply(event) {
            return Err(InvalidEvent);
        }
        match *event {
            Event::Joined(entrant) => {
                if entrant.index() == self.entrants.len() {
                    self.entrants.push(EntrantState::new(now));
                }
                self.update(entrant, |state| state.participation = Participation::Active);
            }
            Event::Left(entrant) => {
                self.update(entrant, |state| state.participation = Participation::Left)
            }
            Event::Removed(entrant) => {
                self.update(entrant, |state| state.participation = Participation::Removed)
            }
            Event::Started => self.phase = Phase::Running,
            Event::Round { bye, ref later_rounds } => {
                (self.round, self.round_began, self.bye) = (self.round + 1, now, bye);
                self.later_rounds.clone_from(later_rounds);
                if let Some(entrant) = bye {
                    self.entrants[entrant.index()].score.byes += 1;
                    self.award(entrant, self.system.legs().into());
                }
            }
            Event::Paired(players) => {
                self.add(Pairing { players, round: self.round, report: None, leg: 1, replays: 0 })
            }
            Event::Continued(number) => {
                self.to_continue.remove(&number);
                self.add(self.continuation(number).ok_or(InvalidEvent)?);
            }
            Event::Finished(number, report) => self.finish(now, number, report),
            Event::Ended => self.phase = Phase::Ended,
            Event::Cancelled => {
                self.phase = Phase::Cancelled;
                self.to_continue.clear();
            }
        }
        Ok(())
    }

    fn can_apply(&self, event: &Event) -> bool {
        let is_in = |entrant: Entrant| {
            let state = self.entrants.get(entrant.index());
            state.is_some_and(|state| state.participation != Participation::Removed)
        };
        let is_running = self.phase == Phase::Running;
        match *event {
            // A cancelled tournament still hears how its last matches end.
            Event::Finished(number, _) => self.open.contains(&number),
            _ if self.is_over() => false,
            Event::Joined(entrant) => entrant.index() == self.entrants.len() || is_in(entrant),
            Event::Left(entrant) | Event::Removed(entrant) => is_in(entrant),
            Event::Started => !is_running,
            Event::Round { bye, .. } => {
                matches!(self.system, System::Swiss { rounds, .. } if self.round < rounds)
                    && is_running
                    && self.is_idle()
                    && bye.is_none_or(|entrant| self.free.contains(&entrant))
            }
            Event::Paired(BySeat([first, second])) => {
                is_running
                    && first != second
                    && self.free.contains(&first)
                    && self.free.contains(&second)
            }
            Event::Continued(number) => self.to_continue.contains_key(&number),
            Event::Ended => is_running && self.is_idle(),
            Event::Cancelled => true,
        }
    }

    /// Whether no match is being played, or is still to be played in this round.
    pub(crate) fn is_idle(&self) -> bool {
        self.open.is_empty() && self.to_continue.is_empty()
    }

    fn add(&mut self, pairing: Pairing) {
        let number = PairingNumber(self.pairings.len() as u32);
        self.pairings.push(pairing);
        self.open.insert(number);
        for seat in Seat::BOTH {
            let rival = pairing.players[seat.rival()];
            self.update(pairing.players[seat], |state| {
                (state.pairing, state.last_rival) = (Some(number), Some(rival));
            });
        }
        // In a Swiss even a match that is never played uses up the pair's one meeting.
        if matches!(self.system, System::Swiss { .. }) {
            self.make_rivals(pairing.players);
        }
    }

    fn make_rivals(&mut self, players: BySeat<Entrant>) {
        for seat in Seat::BOTH {
            let rival = players[seat.rival()];
            let rivals_points = self.entrants[rival.index()].score.points;
            let state = &mut self.entrants[players[seat].index()];
            if !state.rivals.contains(&rival) {
                state.rivals.push(rival);
                state.score.rivals_points += rivals_points;
            }
        }
    }

    fn finish(&mut self, now: Millis, number: PairingNumber, report: MatchReport) {
        self.open.remove(&number);
        self.pairings[number.index()].report = Some(report);
        self.last_result_at = now;
        let (players, Outcome { winner, reason }) =
            (self.pairings[number.index()].players, report.outcome);
        let was_played =
            !report.is_unplayed && !matches!(reason, Reason::Aborted | Reason::Cancelled);
        let continues = !self.is_over() && self.continuation(number).is_some();
        if continues {
            self.to_continue.insert(number, now + REST);
        }
        for seat in Seat::BOTH {
            self.update(players[seat], |state| {
                (state.pairing, state.rested_at) = (continues.then_some(number), now + REST);
                if let (Participation::Active, Some(absence)) =
                    (state.participation, report.absent[seat])
                {
                    state.participation = Participation::LeftOut(absence);
                }
                if was_played {
                    state.score.played += 1;
                    state.score.second_wins += u32::from(winner == Some(seat) && seat == Seat::One);
                    state.seats_held[seat] += 1;
                    state.last_seat = Some(seat);
                }
            });
        }
        if was_played {
            self.make_rivals(players);
        }
        if let Some(winner) = winner {
            self.award(players[winner], 1);
        }
    }

    /// The pairing that must follow a finished one: its replay, or its second leg.
    fn continuation(&self, number: PairingNumber) -> Option<Pairing> {
        let finished = self.pairings[number.index()];
        let BySeat([first, second]) = finished.players;
        if finished.report?.outcome == Outcome::ABORTED && finished.replays < MAX_REPLAYS {
            Some(Pairing { report: None, replays: finished.replays + 1, ..finished })
        } else if finished.leg < self.system.legs() {
            let (players, leg) = (BySeat([second, first]), finished.leg + 1);
            Some(Pairing { players, report: None, leg, replays: 0, ..finished })
        } else {
            None
        }
    }

    /// Adds points, and updates the tiebreak of each rival.
    fn award(&mut self, entrant: Entrant, points: u32) {
        self.entrants[entrant.index()].score.points += points;
        let rivals = std::mem::take(&mut self.entrants[entrant.index()].rivals);
        for rival in &rivals {
            self.entrants[rival.index()].score.rivals_points += points;
        }
        self.entrants[entrant.index()].rivals = rivals;
    }

    /// Changes an entrant's state, and keeps the set of free entrants in step with it.
    fn update(&mut self, entrant: Entrant, change: impl FnOnce(&mut EntrantState)) {
        let state = &mut self.entrants[entrant.index()];
        change(state);
        if state.participation == Participation::Active && state.pairing.is_none() {
            self.free.insert(entrant);
        } else {
            self.free.remove(&entrant);
        }
    }
}

impl EntrantState {
    fn new(now: Millis) -> Self {
        Self {
            participation: Participation::Active,
            score: Score::default(),
            rivals: Vec::new(),
            last_rival: None,
            seats_held: BySeat::default(),
            last_seat: None,
            pairing: None,
            rested_at: now,
        }
    }
}
