//! Checks a tournament that is over: its pairings are the matches that were played, each result counts
//! once, and the standings follow from the results. It shares no code with the server's tournaments.

use std::collections::{BTreeMap, BTreeSet};

use picas_protocol::tournament::{Kind, Pairing, Phase, Standing, Tournament};
use picas_protocol::{MatchId, MatchResult, PlayerId, Reason, View};

use crate::{Assessment, Finding, Violation};

/// What clients were told while a tournament ran.
#[derive(Default)]
pub struct TournamentHistory {
    matches: BTreeMap<MatchId, SeenMatch>,
    /// The most points that each player was ever shown with.
    points: BTreeMap<PlayerId, u32>,
}

struct SeenMatch {
    players: [PlayerId; 2],
    first: u8,
    result: Option<MatchResult>,
}

/// What the server says of a tournament at its end, with every page of each list.
#[derive(Clone)]
pub struct TournamentReport {
    pub tournament: Tournament,
    pub standings: Vec<Standing>,
    pub pairings: Vec<Pairing>,
}

/// What a player's results add up to.
#[derive(Default)]
struct Totals {
    wins: u32,
    second_wins: u32,
    played: u32,
    rivals: BTreeSet<PlayerId>,
    rounds: BTreeSet<u8>,
}

impl TournamentHistory {
    /// Records a view of one of the tournament's matches. Every match that is played must be recorded.
    pub fn saw_match(&mut self, view: &View) {
        let players = view.seats.each_ref().map(|seat| seat.player.id);
        let seen = SeenMatch { players, first: view.first, result: None };
        let seen = self.matches.entry(view.id).or_insert(seen);
        seen.result = seen.result.or(view.result);
    }

    pub fn saw_standings(&mut self, standings: &[Standing]) {
        for Standing { player, points, .. } in standings {
            let most = self.points.entry(player.id).or_default();
            *most = (*points).max(*most);
        }
    }

    /// The host must not have removed a player, as the standings then leave them out.
    pub fn check(&self, report: &TournamentReport) -> Vec<Finding> {
        let mut assessment = Assessment::default();
        self.check_matches(&report.pairings, &mut assessment);
        if report.tournament.kind == Kind::Swiss {
            check_rounds(report, &mut assessment);
        }
        self.check_standings(report, &mut assessment);
        assessment.findings
    }

    fn check_matches(&self, pairings: &[Pairing], assessment: &mut Assessment) {
        let mut listed = BTreeSet::new();
        for pairing @ Pairing { id, result, unplayed, .. } in pairings {
            let is_aborted = result.is_some_and(|result| result.reason == Reason::Aborted);
            let problem = match self.matches.get(id) {
                _ if !listed.insert(id) => "is listed twice",
                _ if result.is_none() => "has no result",
                Some(_) if *unplayed => "was played, and is listed as unplayed",
                None if !unplayed && !is_aborted => "was never played",
                Some(seen) if (seen.players, seen.first) != (ids(pairing), pairing.first) => {
                    "had other players or another first mover"
                }
                Some(seen) if seen.result.is_some() && seen.result != *result => {
                    let detail =
                        format!("match {id} ended {:?}, and counts as {result:?}", seen.result);
                    assessment.add(Violation::MiscountedResult, detail);
                    continue;
                }
                _ => continue,
            };
            assessment.add(Violation::WrongPairing, format!("match {id} {problem}"));
        }
        for id in self.matches.keys().filter(|id| !listed.contains(id)) {
            assessment
                .add(Violation::WrongPairing, format!("match {id} was played, and is not listed"));
        }
    }

    fn check_standings(&self, report: &TournamentReport, assessment: &mut Assessment) {
        let TournamentReport { tournament, standings, pairings } = report;
        let (mut totals, legs) = (add_up(pairings), u32::from(tournament.legs.unwrap_or(0)));
        let points: BTreeMap<_, _> =
            standings.iter().map(|row| (row.player.id, row.points)).collect();
        let rounds = u32::from(tournament.round.unwrap_or(0));
        let mut wrong = |detail: String| assessment.add(Violation::WrongStandings, detail);
        for (rank, row) in (1..).zip(standings) {
            let own = totals.remove(&row.player.id).unwrap_or_default();
            let of_rivals = own.rivals.iter().filter_map(|rival| points.get(rival)).sum();
            let expected =
                (rank, own.wins + legs * row.byes, own.played, of_rivals, own.second_wins);
            if (row.rank, row.points, row.played, row.rivals_points, row.second_wins) != expected {
                wrong(format!(
                    "{row:?} should have the rank, points, played and tiebreaks {expected:?}"
                ));
            } else if row.byes + own.rounds.len() as u32 > rounds {
                wrong(format!("{} has a bye for a round in which they played", row.player.id));
            } else if self.points.get(&row.player.id) > Some(&row.points) {
                wrong(format!("{} was shown with more points than they ended with", row.player.id));
            }
        }
        let key = |row: &Standing| (row.points, row.rivals_points, row.second_wins);
        if !standings.is_sorted_by(|upper, lower| key(upper) >= key(lower)) {
            wrong("they are out of order".into());
        }
        if standings.iter().map(|row| row.byes).sum::<u32>() > rounds {
            wrong("there are more byes than rounds".into());
        }
        if !totals.is_empty() || [points.len(), standings.len()] != [tournament.players as usize; 2]
        {
            wrong("a player is missing, or is there twice".into());
        }
    }
}

fn ids(pairing: &Pairing) -> [PlayerId; 2] {
    pairing.players.each_ref().map(|player| player.id)
}

/// In a Swiss a pair meets in one round only, and for its legs only. Nobody has two rivals in a round.
fn check_rounds(report: &TournamentReport, assessment: &mut Assessment) {
    let (mut meetings, mut rivals) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for pairing in &report.pairings {
        let [one, other] = ids(pairing);
        for (player, rival) in [(one, other), (other, one)] {
            if rivals.insert((pairing.round, player), rival).is_some_and(|known| known != rival) {
                let detail = format!("{player} has two rivals in round {:?}", pairing.round);
                assessment.add(Violation::WrongPairing, detail);
            }
        }
        if pairing.result.is_none_or(|result| result.reason != Reason::Aborted) {
            let first = if pairing.first == 0 { one } else { other };
            meetings
                .entry((one.min(other), one.max(other)))
                .or_default()
                .push((pairing.round, first));
        }
    }
    let is_cut_short = report.tournament.phase == Phase::Cancelled;
    for ((one, other), legs) in meetings {
        let is_right = match (&legs[..], report.tournament.legs) {
            ([_], legs) => legs == Some(1) || is_cut_short,
            ([first, second], Some(2)) => first.0 == second.0 && first.1 != second.1,
            _ => false,
        };
        if !is_right {
            assessment.add(Violation::WrongPairing, format!("{one} and {other} met as {legs:?}"));
        }
    }
}

fn add_up(pairings: &[Pairing]) -> BTreeMap<PlayerId, Totals> {
    let mut all = BTreeMap::<_, Totals>::new();
    for pairing in pairings {
        let (players, result) = (ids(pairing), pairing.result);
        let counts =
            |result: MatchResult| !matches!(result.reason, Reason::Aborted | Reason::Cancelled);
        let was_played = !pairing.unplayed && result.is_some_and(counts);
        for seat in [0, 1] {
            let totals = all.entry(players[usize::from(seat)]).or_default();
            let has_won = result.is_some_and(|result| result.winner == Some(seat));
            totals.wins += u32::from(has_won);
            totals.second_wins += u32::from(has_won && was_played && seat != pairing.first);
            totals.played += u32::from(was_played);
            let is_meeting = was_played || pairing.round.is_some();
            totals.rivals.extend(is_meeting.then_some(players[usize::from(1 - seat)]));
            totals.rounds.extend(pairing.round);
        }
    }
    all
}
