//! What has gone wrong in other servers' tournaments. Each test names the report in Lichess's tracker.

use picas_tournament::{Entrant, Event, InvalidEvent, LAST_CALL, Phase};

use crate::script::Script;

/// lichess-org/lila#12147
#[test]
fn a_round_is_not_paired_twice() {
    let mut script = Script::swiss(4, 3, 1, 0);
    let late_copy = script.state.draw(script.now).unwrap().solve(0);
    assert_eq!(script.advance().len(), 2);
    assert!(script.state.draw(script.now).is_none());
    for event in late_copy {
        assert_eq!(script.state.apply(script.now, &event), Err(InvalidEvent));
    }
}

/// lichess-org/lila#6619
#[test]
fn nobody_has_a_second_bye_while_another_has_had_none() {
    for seed in 0..10 {
        let mut script = Script::swiss(11, 30, 2, seed);
        script.play_out();
        assert!(script.state.standings().iter().all(|row| row.score.byes == 1), "seed {seed}");
    }
}

/// lichess-org/lila#12497
#[test]
fn leaving_and_joining_around_the_pairing_earns_no_bye() {
    let mut script = Script::swiss(7, 3, 1, 0);
    for _ in 0..3 {
        script.apply(Event::Left(Entrant(6)));
        assert_eq!(script.advance().len(), 3);
        script.apply(Event::Joined(Entrant(6)));
        script.finish_all();
    }
    assert_eq!(script.state.standing(Entrant(6)).score, Default::default());
}

/// lichess-org/lila#10812
#[test]
fn if_everybody_withdraws_nobody_is_paired_and_it_ends() {
    for staying in [0, 1] {
        let mut script = Script::swiss(6, 5, 1, 0);
        script.advance();
        script.finish_all();
        (staying..6).for_each(|entrant| script.apply(Event::Left(Entrant(entrant))));
        if staying > 0 {
            script.now += LAST_CALL;
        }
        assert_eq!((script.advance(), script.state.phase()), (vec![], Phase::Ended));
        assert!(script.state.standings().iter().all(|row| row.score.byes == 0));
    }
}

/// lichess-org/lila#7675
#[test]
fn eight_players_play_all_of_seven_rounds() {
    for seed in 0..200 {
        let mut script = Script::swiss(8, 7, 1, seed);
        script.play_out();
        assert_eq!((script.state.round(), script.pairs_met().len()), (7, 28), "seed {seed}");
    }
}
