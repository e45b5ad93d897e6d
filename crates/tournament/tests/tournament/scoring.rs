//! Points, tiebreaks, and who is left out.

use picas_rules::{BySeat, Millis, Outcome, Reason, Seat};
use picas_tournament::{
    Absence, Entrant, Event, InvalidEvent, InvalidSystem, MatchReport, PairingNumber,
    Participation, REST, System,
};

use crate::script::Script;

const FIRST: PairingNumber = PairingNumber(0);

/// Plays these matches in an arena. Each is the first mover, the second mover and the winner.
fn after(players: u32, matches: &[[u32; 3]]) -> Script {
    let mut script = Script::arena(players, 0);
    for &[first, second, winner] in matches {
        script.apply(Event::Paired(BySeat([first, second].map(Entrant))));
        script.win(winner);
    }
    script
}

#[test]
fn equal_points_are_ranked_by_rivals_points_then_wins_when_second_then_joining() {
    assert_eq!(after(3, &[]).order(), [0, 1, 2]);
    assert_eq!(after(4, &[[0, 1, 0], [2, 3, 3]]).order(), [3, 0, 1, 2]);
    // The rivals of 2 and of 3 have a point. Those of 0, who won when second, have none.
    assert_eq!(after(5, &[[1, 0, 0], [2, 3, 2], [3, 4, 3]]).order(), [2, 3, 0, 1, 4]);
}

#[test]
fn a_rival_who_is_met_twice_counts_once_in_the_tiebreak() {
    let script = after(2, &[[0, 1, 0], [1, 0, 0], [0, 1, 1]]);
    assert_eq!(script.state.standing(Entrant(1)).score.rivals_points, 2);
}

#[test]
fn a_void_or_cancelled_match_gives_no_point() {
    for (outcome, played) in [(Outcome::VOID, 1), (Outcome::CANCELLED, 0)] {
        let mut script = Script::swiss(2, 1, 1, 0);
        script.advance();
        script.finish(FIRST, outcome);
        let scores = script.state.standings();
        assert!(scores.iter().all(|row| (row.score.points, row.score.played) == (0, played)));
        assert!(script.state.is_complete(script.now));
    }
}

#[test]
fn an_aborted_match_is_played_again_three_times_at_most() {
    for mut script in [Script::swiss(2, 1, 1, 0), Script::arena(2, 0)] {
        let pairs = script.advance();
        script.now = Millis(600_000);
        for replay in 0..4 {
            script.finish(PairingNumber(replay), Outcome::ABORTED);
            script.now += REST;
            assert_eq!(script.advance(), if replay < 3 { pairs.clone() } else { vec![] });
        }
        assert!(script.state.is_over());
    }
}

#[test]
fn a_result_counts_once() {
    let mut script = after(2, &[[0, 1, 0]]);
    let again =
        Event::Finished(FIRST, MatchReport::played(Outcome::win(Seat::Zero, Reason::Cracked)));
    assert_eq!(script.state.apply(script.now, &again), Err(InvalidEvent));
    assert_eq!(script.points(0), 1);
}

#[test]
fn an_absent_player_is_left_out_until_they_join_again() {
    let mut script = Script::arena(2, 0);
    let [first, _] = script.advance()[0];
    let forfeit = MatchReport {
        absent: BySeat([Some(Absence::Forfeit), None]),
        ..MatchReport::played(Outcome::win(Seat::One, Reason::Forfeit))
    };
    script.apply(Event::Finished(FIRST, forfeit));
    script.now += REST;
    assert_eq!(
        script.state.participation(Entrant(first)),
        Participation::LeftOut(Absence::Forfeit)
    );
    assert!(script.advance().is_empty());
    script.apply(Event::Joined(Entrant(first)));
    assert_eq!(script.advance().len(), 1);
}

#[test]
fn a_player_whose_rival_is_busy_wins_in_a_swiss_and_is_paired_again_in_an_arena() {
    for (mut script, points) in [(Script::swiss(2, 1, 2, 0), 2), (Script::arena(2, 0), 0)] {
        let [busy, present] = script.advance()[0];
        let report = script.state.unplayed(BySeat::default(), BySeat([Some(Absence::Busy), None]));
        script.apply(Event::Finished(FIRST, report));
        assert_eq!(
            script.state.participation(Entrant(busy)),
            Participation::LeftOut(Absence::Busy)
        );
        script.now += REST;
        script.advance();
        script.finish_all();
        assert_eq!([script.points(busy), script.points(present)], [0, points]);
        assert_eq!(script.state.standing(Entrant(present)).score.played, 0);
    }
}

#[test]
fn a_leaver_keeps_their_points_and_a_removed_player_is_gone_for_good() {
    let mut script = after(4, &[[0, 1, 0]]);
    [Event::Left(Entrant(0)), Event::Removed(Entrant(1)), Event::Left(Entrant(2))]
        .into_iter()
        .for_each(|event| script.apply(event));
    assert_eq!((script.order(), script.points(0)), (vec![0, 3], 1));
    assert_eq!(script.state.apply(script.now, &Event::Joined(Entrant(1))), Err(InvalidEvent));
}

#[test]
fn a_system_out_of_range_is_refused() {
    for (made, error) in [
        (System::arena(Millis(9_999)), InvalidSystem::Duration),
        (System::arena(Millis(86_400_001)), InvalidSystem::Duration),
        (System::swiss(0, 1, Millis(0)), InvalidSystem::Rounds),
        (System::swiss(257, 1, Millis(0)), InvalidSystem::Rounds),
        (System::swiss(30, 3, Millis(0)), InvalidSystem::Legs),
        (System::swiss(30, 2, Millis(-1)), InvalidSystem::Pause),
    ] {
        assert_eq!(made, Err(error));
    }
}

#[test]
fn an_arena_pairing_that_is_never_played_is_no_tiebreak() {
    let mut script = after(3, &[[0, 1, 0]]);
    script.apply(Event::Paired(BySeat([0, 2].map(Entrant))));
    let report = script.state.unplayed(BySeat::default(), BySeat([Some(Absence::Busy), None]));
    script.apply(Event::Finished(PairingNumber(1), report));
    assert_eq!([1, 2].map(|one| script.state.standing(Entrant(one)).score.rivals_points), [1, 0]);
}
