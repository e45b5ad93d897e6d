//! Arena pairing.

use std::collections::HashMap;

use picas_rules::Millis;
use picas_tournament::{Entrant, Event, Participation, Phase, REST};
use rand::RngExt;

use crate::script::{Script, sorted};

fn free(script: &Script) -> Vec<u32> {
    let is_free = |&number: &u32| {
        script.state.participation(Entrant(number)) == Participation::Active
            && script.state.pairing_of(Entrant(number)).is_none()
    };
    (0..script.entrants).filter(is_free).collect()
}

#[test]
fn free_players_are_paired_at_once_and_not_with_their_last_rival_if_another_is_free() {
    for seed in 0..60 {
        let mut script = Script::arena([2, 3, 4, 7, 24, 150][seed as usize % 6], seed);
        let (mut last_rival, mut firsts) = (HashMap::new(), HashMap::<u32, u32>::new());
        let mut rested_at = HashMap::new();
        for _ in 0..200 {
            let free_before = free(&script);
            let pairs = script.advance();
            for &[first, second] in &pairs {
                let had = [(first, second), (second, first)]
                    .map(|(one, other)| last_rival.insert(one, other) == Some(other));
                assert!(had == [false; 2] || free_before.len() == 2, "seed {seed}");
                assert!(firsts.get(&first) <= firsts.get(&second), "seed {seed}");
            }
            let rested = free_before.iter().filter(|&one| rested_at.get(one) <= Some(&script.now));
            assert!(rested.count() < 2 || !pairs.is_empty(), "seed {seed}");
            for number in script.state.open().clone() {
                if script.rng.random_ratio(1, 10) {
                    script.finish_at_random(number);
                    let pairing = script.state.pairings()[number.index()];
                    rested_at.extend(pairing.players.0.map(|one| (one.0, script.now + REST)));
                    if !pairing.report.unwrap().is_unplayed {
                        *firsts.entry(pairing.players.0[0].0).or_default() += 1;
                    }
                }
            }
            let somebody = Entrant(script.rng.random_range(0..script.entrants));
            match script.rng.random_range(0..40) {
                0 => _ = script.join(),
                1 => script.apply(Event::Left(somebody)),
                2..5 => script.apply(Event::Joined(somebody)),
                _ => {}
            }
            script.now += Millis(250);
        }
    }
}

#[test]
fn winners_meet_winners() {
    let mut script = Script::arena(8, 0);
    script.advance();
    script.finish_all();
    let pairs = script.advance();
    assert_eq!(pairs.len(), 4);
    assert!(pairs.iter().all(|&[one, other]| script.points(one) == script.points(other)));
}

#[test]
fn of_three_players_the_one_who_waited_plays_next() {
    let mut script = Script::arena(3, 0);
    script.advance();
    for _ in 0..10 {
        let waiting = free(&script);
        script.now += Millis(5_000);
        script.finish_all();
        assert!(script.advance().concat().contains(&waiting[0]));
    }
}

#[test]
fn a_pair_that_ends_just_before_another_does_not_meet_again() {
    let mut script = Script::arena(4, 0);
    let pairs = script.advance();
    script.win(pairs[0][0]);
    script.now += Millis(1_000);
    script.win(pairs[1][0]);
    script.now = REST;
    let next = script.advance();
    assert_eq!(next.len(), 2);
    assert!(next.iter().all(|&pair| pairs.iter().all(|&last| sorted(last) != sorted(pair))));
}

#[test]
fn a_match_begun_before_the_end_counts_and_none_begins_after_it() {
    let mut script = Script::arena(0, 0);
    script.now = Millis(599_999);
    (0..2).for_each(|_| _ = script.join());
    assert_eq!(script.advance().len(), 1);
    script.now = Millis(600_000);
    (0..2).for_each(|_| _ = script.join());
    assert_eq!((script.advance(), script.state.phase()), (vec![], Phase::Running));
    script.win(1);
    script.advance();
    assert_eq!((script.state.phase(), script.order()[0]), (Phase::Ended, 1));
}
