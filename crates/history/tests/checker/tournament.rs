//! Each check of a tournament catches a report that is wrong on purpose.

use picas_history::{TournamentHistory, TournamentReport, Violation};
use picas_protocol::View;
use serde_json::{Value, from_value, json};

fn player(number: u8) -> Value {
    json!({"id": format!("{number:022}"), "name": "P"})
}

/// A Swiss of three players and two rounds. 1 beats 2 and then loses to 3, and 3 and 2 have byes.
fn swiss() -> (TournamentHistory, TournamentReport) {
    let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": 5000});
    let (mut history, mut pairings) = (TournamentHistory::default(), Vec::new());
    for (round, players) in [(1, [1, 2]), (2, [3, 1])] {
        let (id, result) = (format!("{round:022}"), json!({"winner": 0, "reason": "cracked"}));
        let seats = players
            .map(|n| json!({"player": player(n), "ready": true, "row_count": 0, "rows": []}));
        let view = json!({"id": id, "seq": 1, "terms": terms, "grace_ms": 1, "phase": "ended", "first": 0,
            "clocks_ms": [1, 1], "running": [false, false], "seats": seats, "result": result});
        history.saw_match(&from_value::<View>(view).unwrap());
        let pairing = json!({"id": id, "round": round, "players": players.map(player), "first": 0, "result": result});
        pairings.push(from_value(pairing).unwrap());
    }
    let row = |[rank, number, points, played, byes, rivals]: [u8; 6]| {
        let row = json!({"rank": rank, "player": player(number), "points": points, "played": played,
            "byes": byes, "rivals_points": rivals, "second_wins": 0, "active": true});
        from_value(row).unwrap()
    };
    let standings = [[1, 3, 2, 1, 1, 1], [2, 1, 1, 2, 0, 3], [3, 2, 1, 1, 1, 1]].map(row).into();
    let tournament = json!({"id": format!("{:022}", 9), "name": "T", "kind": "swiss", "terms": terms,
        "rounds": 2, "legs": 1, "private": true, "host": player(1), "official": false, "code": "BBBBBB",
        "players": 3, "phase": "ended", "round": 2, "live_matches": 0, "on_hold": false});
    (history, TournamentReport { tournament: from_value(tournament).unwrap(), standings, pairings })
}

#[test]
fn a_true_report_passes_and_each_false_one_is_caught() {
    let (history, report) = swiss();
    assert_eq!(history.check(&report), []);
    let cases: [(fn(&mut TournamentReport), _); 10] = [
        (|report| report.pairings.push(report.pairings[0].clone()), Violation::WrongPairing),
        (|report| report.pairings.truncate(1), Violation::WrongPairing),
        (|report| report.pairings[1].round = Some(1), Violation::WrongPairing),
        (|report| report.pairings[1].unplayed = true, Violation::WrongPairing),
        (|report| report.tournament.legs = Some(2), Violation::WrongPairing),
        (
            |report| report.pairings[0].result.as_mut().unwrap().winner = Some(1),
            Violation::MiscountedResult,
        ),
        (|report| report.standings[0].points += 1, Violation::WrongStandings),
        (|report| report.standings[1].rivals_points = 0, Violation::WrongStandings),
        (|report| report.standings.truncate(2), Violation::WrongStandings),
        (
            |report| {
                report.standings.swap(1, 2);
                (report.standings[1].rank, report.standings[2].rank) = (2, 3);
            },
            Violation::WrongStandings,
        ),
    ];
    for (number, (spoil, violation)) in cases.into_iter().enumerate() {
        let mut report = report.clone();
        spoil(&mut report);
        assert_eq!(
            history.check(&report).first().map(|found| found.violation),
            Some(violation),
            "{number}"
        );
    }
}

#[test]
fn a_point_that_was_shown_must_not_be_lost() {
    let (mut history, report) = swiss();
    let mut shown = report.standings.clone();
    shown[2].points += 1;
    history.saw_standings(&shown);
    assert_eq!(history.check(&report)[0].violation, Violation::WrongStandings);
}
