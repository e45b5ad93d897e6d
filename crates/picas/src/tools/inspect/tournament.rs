//! Prints a tournament's standings and log.

use picas_protocol::TournamentId;
use picas_schema::tournament::log::{Entry, ReplayedLog};
use picas_store::StoredEntry;
use picas_tournament::{Absence, Entrant, Event, MatchReport, Participation, Standing, System};

use super::words::{date, result, seconds, terms};
use crate::tools::table::{self, print_line};

/// `replayed` must be the replay of `log`.
pub fn print(id: TournamentId, log: &[StoredEntry], replayed: &ReplayedLog, place: &str) {
    let ReplayedLog { definition, state, players, .. } = replayed;
    let length = |ms: picas_rules::Millis| humantime::format_duration(ms.duration());
    print_line(format!("Tournament {id}, in {place}"));
    table::print(&[[format!("{}, code {}", definition.name.as_str(), definition.code)]]);
    print_line(match definition.system {
        System::Arena { duration } => format!("Arena of {}", length(duration)),
        System::Swiss { rounds, legs, pause } => {
            format!("Swiss; rounds {rounds}, legs {legs}, pause {}", length(pause))
        }
    });
    print_line(terms(definition.terms));
    print_line(format!("{:?}; matches without a result: {}\n", state.phase(), state.open().len()));

    let row = |(rank, Standing { entrant, score }): (usize, Standing)| {
        let status = match state.participation(entrant) {
            Participation::Active => "in".into(),
            Participation::Left | Participation::Removed => "left".into(),
            Participation::LeftOut(absence) => format!("left out: {}", why(absence)),
        };
        let player = &players[entrant.index()];
        let [points, played, byes] =
            [score.points, score.played, score.byes].map(|count| count.to_string());
        [
            rank.to_string(),
            format!("#{}", entrant.0),
            player.id.to_string(),
            points,
            played,
            byes,
            status,
            player.name.as_str().into(),
        ]
    };
    let heading =
        ["RANK", "#", "PLAYER", "POINTS", "PLAYED", "BYES", "STATUS", "NAME"].map(String::from);
    table::print(
        &[heading].into_iter().chain((1..).zip(state.standings()).map(row)).collect::<Vec<_>>(),
    );
    print_line("");
    table::print(&events(log, replayed));
}

/// One row for each event. `AT` is the tournament's own time, which stands still while it can't pair.
fn events(log: &[StoredEntry], replayed: &ReplayedLog) -> Vec<[String; 3]> {
    let mut rows = vec![["DATE", "AT", "EVENT"].map(String::from)];
    let (mut pairings, mut round) = (replayed.state.pairings().iter().zip(&replayed.matches), 0);
    for entry in log.iter().filter_map(|stored| Entry::decode(&stored.body).ok()) {
        let mut add =
            |what: String| rows.push([date(entry.date), seconds(entry.at.unsigned()), what]);
        if entry.definition.is_some() || entry.resumed {
            add(if entry.resumed { "a lobby took the tournament over" } else { "created" }.into());
        }
        for event in &entry.events {
            add(match *event {
                Event::Joined(Entrant(number)) => format!("#{number} joined"),
                Event::Left(Entrant(number)) => format!("#{number} left"),
                Event::Removed(Entrant(number)) => format!("#{number} was removed"),
                Event::Started => "started".into(),
                Event::Round { bye, .. } => {
                    round += 1;
                    format!(
                        "round {round}{}",
                        bye.map(|one| format!("; #{} has the bye", one.0)).unwrap_or_default()
                    )
                }
                Event::Paired(_) | Event::Continued(_) => {
                    let Some((pairing, id)) = pairings.next() else { continue };
                    let [first, second] = pairing.players.0;
                    format!("match {id}: #{} against #{}", first.0, second.0)
                }
                Event::Finished(number, report) => {
                    format!("match {}: {}", replayed.matches[number.index()], describe(report))
                }
                Event::Ended => "ended".into(),
                Event::Cancelled => "cancelled".into(),
            });
        }
    }
    rows
}

fn describe(MatchReport { outcome, absent, is_unplayed }: MatchReport) -> String {
    let left_out = (0..).zip(absent.0).filter_map(|(seat, absence)| {
        Some(format!("; seat {seat} is left out: {}", why(absence?)))
    });
    format!(
        "{}{}{}",
        if is_unplayed { "not played; " } else { "" },
        result(outcome),
        left_out.collect::<String>()
    )
}

fn why(absence: Absence) -> &'static str {
    match absence {
        Absence::Forfeit => "forfeited",
        Absence::NoSecret => "chose no secret",
        Absence::Busy => "in another match",
    }
}
