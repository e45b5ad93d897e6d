//! Builds a tournament's answers from its state.

use std::time::Duration;

use picas_protocol::tournament::{
    self as wire, Overview, OwnEntry, PairingPage, StandingPage, Status,
};
use picas_protocol::{PlayerId, TournamentId};
use picas_rules::Millis;
use picas_schema::tournament::log::ReplayedLog;
use picas_schema::tournament::request::{TournamentAnswer, TournamentQuery, TournamentRequest};
use picas_tournament::{Absence, Entrant, PairingNumber, Participation, Phase, Standing};
use tokio::time::Instant;

pub const PAGE_SIZE: u32 = 50;

const BOARDS: usize = 6;

/// A ranking is kept this long for each of its players, which is half a second for 10,000. Sorting
/// then takes the same share of the time whatever the size, and a small tournament is never behind.
const KEPT_PER_PLAYER: Duration = Duration::from_micros(50);

/// The standings as they were last sorted.
#[derive(Default)]
pub struct Ranking {
    rows: Vec<Standing>,
    /// Each entrant's index in `rows`.
    places: Vec<Option<u32>>,
    boards: Vec<PairingNumber>,
    /// When it was sorted, and the phase then.
    sorted: Option<(Instant, Phase)>,
    pub is_stale: bool,
}

impl Ranking {
    /// Sorts again if that is due. The final standings are sorted at once.
    pub fn refresh(&mut self, log: &ReplayedLog) {
        let (state, kept_for) = (&log.state, KEPT_PER_PLAYER * self.rows.len() as u32);
        let is_recent = |(at, phase): (Instant, Phase)| {
            phase == state.phase() && (!self.is_stale || at.elapsed() < kept_for)
        };
        if self.sorted.is_some_and(is_recent) {
            return;
        }
        let (rows, mut places) = (state.standings(), vec![None; log.players.len()]);
        let mut boards = Vec::new();
        for (place, row) in (0..).zip(&rows) {
            places[row.entrant.index()] = Some(place);
            if boards.len() < BOARDS {
                boards.extend(live_pairing(log, row.entrant).filter(|live| !boards.contains(live)));
            }
        }
        let sorted = Some((Instant::now(), state.phase()));
        *self = Self { rows, places, boards, sorted, is_stale: false };
    }
}

/// A tournament at one instant.
pub struct Snapshot<'a> {
    pub id: TournamentId,
    pub log: &'a ReplayedLog,
    pub ranking: &'a Ranking,
    /// The tournament's time, and the wall clock's.
    pub now: Millis,
    pub date: u64,
    pub is_on_hold: bool,
}

impl Snapshot<'_> {
    pub fn answer(&self, request: &TournamentRequest) -> TournamentAnswer {
        match *request {
            TournamentRequest::Read(TournamentQuery::Overview) => {
                let is_live = |number: &&PairingNumber| self.log.state.open().contains(number);
                let boards = self.ranking.boards.iter().filter(is_live);
                TournamentAnswer::Overview(Overview {
                    tournament: self.summary(),
                    standings: self.standings(1, PAGE_SIZE).standings,
                    boards: boards.map(|number| self.pairing(number.index())).collect(),
                })
            }
            TournamentRequest::Read(TournamentQuery::Standings { page, size }) => {
                TournamentAnswer::Standings(self.standings(page, size))
            }
            TournamentRequest::Read(TournamentQuery::Matches { page, size }) => {
                let (range, next) = page_of(self.log.matches.len(), page, size);
                let matches = range.map(|index| self.pairing(index)).collect();
                TournamentAnswer::Matches(PairingPage { matches, next })
            }
            TournamentRequest::ReadOwnEntry(player) => TournamentAnswer::OwnEntry(self.own(player)),
            _ => TournamentAnswer::Summary(self.summary()),
        }
    }

    pub fn summary(&self) -> wire::Tournament {
        let ReplayedLog { definition, state, started_at, .. } = self.log;
        let (phase, countdown_ms) = match state.phase() {
            Phase::Waiting => (
                wire::Phase::Waiting,
                definition.starts_at().map(|at| at.saturating_sub(self.date)),
            ),
            Phase::Running => {
                (wire::Phase::Running, state.countdown(self.now).map(Millis::unsigned))
            }
            Phase::Ended => (wire::Phase::Ended, None),
            Phase::Cancelled => (wire::Phase::Cancelled, None),
        };
        // Each leg may use up both players' clocks.
        let longest = Millis(2 * definition.terms.clock().0 * i64::from(definition.system.legs()));
        let awaits_matches = phase == wire::Phase::Running && countdown_ms.is_none();
        wire::Tournament {
            players: self.ranking.rows.len() as u64,
            phase,
            starts_at_ms: started_at.or(definition.starts_at()),
            round: Some(state.round()).filter(|&round| round > 0),
            live_matches: state.open().len() as u64,
            countdown_ms,
            matches_end_in_ms: awaits_matches
                .then(|| (state.last_pairing_time() + longest - self.now).unsigned()),
            on_hold: self.is_on_hold,
            ..definition.show(self.id)
        }
    }

    fn standings(&self, page: u32, size: u32) -> StandingPage {
        let (range, next) = page_of(self.ranking.rows.len(), page, size);
        StandingPage { standings: range.map(|place| self.standing(place)).collect(), next }
    }

    fn standing(&self, place: usize) -> wire::Standing {
        let Standing { entrant, score } = self.ranking.rows[place];
        wire::Standing {
            rank: place as u64 + 1,
            player: self.log.players[entrant.index()].clone(),
            points: score.points,
            played: score.played,
            byes: score.byes,
            rivals_points: score.rivals_points,
            second_wins: score.second_wins,
            active: self.log.state.participation(entrant) == Participation::Active,
            r#match: live_pairing(self.log, entrant).map(|live| self.log.matches[live.index()]),
        }
    }

    fn pairing(&self, index: usize) -> wire::Pairing {
        let pairing = self.log.state.pairings()[index];
        wire::Pairing {
            id: self.log.matches[index],
            round: Some(pairing.round).filter(|&round| round > 0),
            players: pairing.players.0.map(|entrant| self.log.players[entrant.index()].clone()),
            first: 0,
            result: pairing.report.map(|report| report.outcome.into()),
            unplayed: pairing.report.is_some_and(|report| report.is_unplayed),
        }
    }

    fn own(&self, player: PlayerId) -> OwnEntry {
        let (state, entrant) = (&self.log.state, self.log.entrant(player));
        let (status, reason) = match entrant.map(|entrant| state.participation(entrant)) {
            None => (Status::NotJoined, None),
            Some(Participation::Active) => (Status::Active, None),
            Some(Participation::Left) => (Status::Left, None),
            Some(Participation::LeftOut(absence)) => (Status::LeftOut, Some(absence)),
            Some(Participation::Removed) => (Status::Removed, None),
        };
        let place = entrant.and_then(|entrant| *self.ranking.places.get(entrant.index())?);
        OwnEntry {
            status,
            reason: reason.map(|absence| match absence {
                Absence::Forfeit => wire::Absence::Forfeit,
                Absence::NoSecret => wire::Absence::NoSecret,
                Absence::Busy => wire::Absence::Busy,
            }),
            standing: place.map(|place| self.standing(place as usize)),
            has_bye: entrant.is_some() && state.bye() == entrant,
            is_paired: entrant.is_some_and(|entrant| state.pairing_of(entrant).is_some()),
        }
    }
}

fn live_pairing(log: &ReplayedLog, entrant: Entrant) -> Option<PairingNumber> {
    log.state.pairing_of(entrant).filter(|number| log.state.open().contains(number))
}

/// The indexes on one page of a list, and the number of the next page.
fn page_of(length: usize, page: u32, size: u32) -> (std::ops::Range<usize>, Option<u32>) {
    let [start, end] =
        [page.saturating_sub(1), page].map(|pages| length.min(pages as usize * size as usize));
    (start..end, (end < length).then(|| page + 1))
}
