//! Seeded properties of Swiss pairing.

use std::collections::BTreeSet;

use picas_rules::Millis;
use picas_tournament::{Entrant, Event, LAST_CALL, Participation, Phase, Standing, System};
use rand::RngExt;

use crate::script::{Script, sorted};

fn active(script: &Script) -> Vec<Standing> {
    let mut standings = script.state.standings();
    standings.retain(|row| script.state.participation(row.entrant) == Participation::Active);
    standings
}

fn come_and_go(script: &mut Script) {
    for _ in 0..script.rng.random_range(0..4) {
        let somebody = Entrant(script.rng.random_range(0..script.entrants));
        match script.rng.random_range(0..3) {
            0 => _ = script.join(),
            1 => script.apply(Event::Left(somebody)),
            _ => script.apply(Event::Joined(somebody)),
        }
    }
}

/// How often an entrant has moved first, and how often second.
fn seats_held(script: &Script, entrant: u32) -> [usize; 2] {
    let played = script.state.pairings().iter().filter(|pairing| pairing.report.is_some());
    [0, 1].map(|seat| played.clone().filter(|one| one.players.0[seat].0 == entrant).count())
}

#[test]
fn with_late_joins_and_withdrawals_nobody_meets_twice_and_byes_and_first_moves_are_fair() {
    for seed in 0..300 {
        let players = [2, 3, 5, 6, 9, 12, 24, 131][seed as usize % 8];
        let mut script = Script::swiss(players, 1 + seed as i64 % 11, 1, seed);
        while !script.state.is_over() {
            let (field, met) = (active(&script), script.pairs_met());
            let pairs = script.advance();
            for &[first, second] in &pairs {
                assert!(!met.contains(&sorted([first, second])), "seed {seed}");
                let firsts = [first, second].map(|entrant| seats_held(&script, entrant)[0]);
                assert!(firsts[0] <= firsts[1], "seed {seed}");
            }
            if let Some(bye) = script.state.bye().filter(|_| !pairs.is_empty()) {
                let had = field.iter().find(|row| row.entrant == bye).unwrap().score.byes;
                assert!(field.len() % 2 == 1, "seed {seed}");
                assert!(field.iter().all(|row| row.score.byes >= had), "seed {seed}");
                assert!(!pairs.concat().contains(&bye.0), "seed {seed}");
            }
            script.finish_all();
            if !script.state.is_over() {
                come_and_go(&mut script);
            }
        }
    }
}

#[test]
fn the_bye_goes_to_the_lowest_placed_of_those_who_have_had_fewest() {
    for (seed, (players, rounds)) in
        (0..120).zip([(3, 3), (5, 3), (5, 5), (7, 7), (9, 5), (131, 9)].into_iter().cycle())
    {
        let mut script = Script::swiss(players, rounds, 1, seed);
        for _ in 0..rounds {
            let field = active(&script);
            let due = field.iter().rev().min_by_key(|row| row.score.byes).unwrap();
            script.advance();
            assert_eq!(script.state.bye(), Some(due.entrant), "seed {seed}");
            assert_eq!(script.points(due.entrant.0), due.score.points + 1);
            script.finish_all();
        }
    }
}

#[test]
fn with_rounds_enough_everybody_meets_everybody_and_then_it_ends() {
    for players in 2..=30_u32 {
        for seed in 0..if players <= 10 { 40 } else { 1 } {
            let needed = players - 1 + players % 2;
            let rounds = if seed % 2 == 0 { needed } else { 30 };
            let mut script = Script::swiss(players, rounds.into(), 1, seed);
            script.play_out();
            let all = (players * (players - 1) / 2) as usize;
            let counts = (script.pairs_met().len(), script.state.pairings().len());
            assert_eq!(counts, (all, all), "{players} players, seed {seed}");
            assert_eq!(u32::from(script.state.round()), needed, "{players} players, seed {seed}");
        }
    }
}

#[test]
fn every_round_is_full_even_when_few_rivals_are_left() {
    for (players, rounds) in [(6, 4), (8, 5), (8, 6), (10, 7), (10, 8), (14, 11), (300, 30)] {
        for seed in 0..if players < 20 { 40 } else { 1 } {
            let mut script = Script::swiss(players, rounds, 1, seed);
            script.play_out();
            let expected = players as usize / 2 * rounds as usize;
            assert_eq!(script.pairs_met().len(), expected, "{players} players, seed {seed}");
        }
    }
}

/// The least sum of squared differences in points, over every way to pair these players anew.
fn least_gap(field: &[Standing], met: &BTreeSet<[u32; 2]>) -> Option<u32> {
    let Some((one, rest)) = field.split_first() else { return Some(0) };
    let with = |(place, other): (usize, &Standing)| {
        let others = [&rest[..place], &rest[place + 1..]].concat();
        let gap = one.score.points.abs_diff(other.score.points).pow(2);
        let is_new = !met.contains(&sorted([one.entrant.0, other.entrant.0]));
        Some(gap + is_new.then(|| least_gap(&others, met))??)
    };
    rest.iter().enumerate().filter_map(with).min()
}

#[test]
fn scores_are_as_near_as_a_search_of_every_pairing_can_make_them() {
    for seed in 0..40 {
        let mut script = Script::swiss(10, 5, 1, seed);
        for _ in 0..5 {
            let least = least_gap(&active(&script), &script.pairs_met());
            let pairs = script.advance();
            let gap = |&[one, other]: &[u32; 2]| script.points(one).abs_diff(script.points(other));
            assert_eq!(Some(pairs.iter().map(|pair| gap(pair).pow(2)).sum()), least, "seed {seed}");
            script.finish_all();
        }
    }
}

#[test]
fn a_large_field_pairs_equal_scores_and_balances_first_moves() {
    let mut script = Script::swiss(1000, 9, 1, 1);
    for round in 0..9 {
        let pairs = script.advance();
        let unequal = pairs.iter().filter(|pair| script.points(pair[0]) != script.points(pair[1]));
        assert!(unequal.count() <= round + 2, "round {round}");
        script.finish_all();
    }
    let imbalance = |entrant| {
        let [first, second] = seats_held(&script, entrant);
        first.abs_diff(second)
    };
    assert!((0..1000).all(|entrant| imbalance(entrant) <= 3));
    assert!((0..1000).filter(|&entrant| imbalance(entrant) == 1).count() >= 980);
}

#[test]
fn with_two_legs_each_of_a_pair_moves_first_once() {
    let mut script = Script::swiss(5, 2, 2, 3);
    let first_legs = script.advance();
    assert_eq!(script.points(4), 2, "a bye is worth a point a leg");
    script.finish_all();
    let swapped: Vec<_> = first_legs.iter().map(|&[first, second]| [second, first]).collect();
    assert_eq!(script.advance(), swapped);
    assert_eq!(script.state.round(), 1);
    script.play_out();
    assert_eq!((script.state.pairings().len(), script.pairs_met().len()), (8, 4));
}

#[test]
fn a_round_follows_the_last_result_after_the_pause_and_the_end_follows_at_once() {
    let mut script = Script::started(System::swiss(2, 1, Millis(20_000)).unwrap(), 4, 0);
    assert_eq!(script.advance().len(), 2);
    assert_eq!(script.state.countdown(script.now), None);
    script.now = Millis(5_000);
    script.finish_all();
    script.now = Millis(24_999);
    assert_eq!((script.advance(), script.state.countdown(script.now)), (vec![], Some(Millis(1))));
    script.now = Millis(25_000);
    assert_eq!(script.advance().len(), 2);
    script.finish_all();
    script.advance();
    assert_eq!(script.state.phase(), Phase::Ended);
}

#[test]
fn a_swiss_that_is_short_of_a_player_waits_for_one_before_it_ends() {
    let mut script = Script::swiss(1, 5, 1, 0);
    script.now = LAST_CALL - Millis(1);
    assert_eq!((script.advance(), script.state.phase()), (vec![], Phase::Running));
    (0..2).for_each(|_| _ = script.join());
    assert_eq!(script.advance().len(), 1);
    let resting = script.state.bye().unwrap();
    script.apply(Event::Left(resting));
    script.finish_all();
    assert_eq!((script.advance(), script.state.phase()), (vec![], Phase::Running));
    script.apply(Event::Joined(resting));
    script.play_out();
    assert_eq!(script.pairs_met().len(), 3);
}
