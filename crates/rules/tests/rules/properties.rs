//! What holds for every match, tried on random ones. `PICAS_TEST_SEED=N` replays a failure.

use picas_rules::*;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::script::{GRACE, all_terms};

const MATCHES_PER_TERMS: usize = 60;
const PAIRS_PER_TERMS: usize = 5_000;

fn seeded() -> StdRng {
    let seed = std::env::var("PICAS_TEST_SEED")
        .map_or_else(|_| rand::random(), |seed| seed.parse().unwrap());
    println!("replay with PICAS_TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

/// Draws from a few digits as often as from all ten, so that repeats and near misses are common.
fn any_code(rng: &mut StdRng, terms: &Terms) -> Code {
    let length = usize::from(terms.length());
    let mut pool: Vec<char> = ('0'..='9').take(rng.random_range(length..=10)).collect();
    pool.shuffle(rng);
    let text: String = match terms.repeats() {
        true => (0..length).map(|_| pool.choose(rng).unwrap()).collect(),
        false => pool[..length].iter().collect(),
    };
    text.parse().unwrap()
}

/// Marks as a person would on paper, by crossing digits out of the secret.
fn naive_marks(secret: Code, guess: Code) -> Vec<Mark> {
    let mut secret: Vec<char> = secret.to_string().chars().collect();
    let guess: Vec<char> = guess.to_string().chars().collect();
    let mut marks = vec![Mark::Absent; guess.len()];
    for place in 0..guess.len() {
        if secret[place] == guess[place] {
            (secret[place], marks[place]) = ('x', Mark::Exact);
        }
    }
    for (mark, digit) in marks.iter_mut().zip(guess).filter(|(mark, _)| **mark != Mark::Exact) {
        if let Some(held) = secret.iter_mut().find(|held| **held == digit) {
            (*held, *mark) = ('x', Mark::Present);
        }
    }
    marks
}

#[test]
fn marking_agrees_with_a_naive_marker() {
    let mut rng = seeded();
    for terms in all_terms() {
        for _ in 0..PAIRS_PER_TERMS {
            let (secret, guess) = (any_code(&mut rng, &terms), any_code(&mut rng, &terms));
            let naive = naive_marks(secret, guess);
            let count = |mark| naive.iter().filter(|other| **other == mark).count() as u8;
            assert_eq!(marks(secret, guess).collect::<Vec<_>>(), naive, "{guess} at {secret}");
            assert_eq!(totals(secret, guess), (count(Mark::Exact), count(Mark::Present)));
            assert_eq!(totals(secret, guess), totals(guess, secret));
        }
    }
}

/// One event of a random match, and the state that it led to.
struct Snapshot {
    now: Millis,
    event: Event,
    duel: Match,
}

fn any_events(rng: &mut StdRng, duel: &Match, now: Millis, secrets: BySeat<Code>) -> Vec<Event> {
    let seat = *Seat::BOTH.choose(rng).unwrap();
    let cause = *[Cause::Reconnect, Cause::Drain, Cause::Stall].choose(rng).unwrap();
    let pause = ClockPause { up_to: Millis(rng.random_range(0..20_000)), cause };
    let pause = rng.random_bool(0.3).then_some(pause);
    let guess = |code: Code| Action::Guess {
        index: duel.move_number(seat).saturating_sub(1),
        digits: UncheckedCode(code.into()),
    };
    let action = match rng.random_range(0..200) {
        0 => Action::Resign,
        1..5 => guess(secrets[seat.rival()]),
        5..10 => return vec![Event::HandedOver, Event::Resumed],
        10..20 => {
            let pause = pause.filter(|_| duel.is_away(seat));
            let ms = Millis(rng.random_range(0..5_000));
            return vec![Event::Credit { seat, ms, cause, pause }];
        }
        20..80 if duel.is_away(seat) => return vec![Event::Back { seat }],
        20..35 => return vec![Event::Away { seat, pause }],
        35..110 => Action::Ready { secret: UncheckedCode(secrets[seat].into()) },
        _ => guess(any_code(rng, &duel.setup().terms)),
    };
    match duel.decide(seat, &action, ActionTime::at(now)) {
        Decision::Accepted(events) => events,
        Decision::Repeat | Decision::Refused(_) => Vec::new(),
        Decision::TooLate(outcome) => panic!("{outcome:?} came before the next deadline"),
    }
}

/// Plays random matches to their ends, in all terms.
fn for_any_match(check: impl Fn(Setup, BySeat<Code>, &[Snapshot])) {
    let mut rng = seeded();
    for terms in all_terms().repeat(MATCHES_PER_TERMS) {
        let first = *Seat::BOTH.choose(&mut rng).unwrap();
        let setup = Setup::new(terms, Millis(GRACE), first);
        let secrets = BySeat::from_fn(|_| any_code(&mut rng, &terms));
        let pace = *[300, 3_000, 40_000].choose(&mut rng).unwrap();
        let (mut duel, mut now, mut history) = (Match::new(setup), Millis::ZERO, Vec::new());
        while duel.outcome().is_none() {
            let deadline = duel.next_deadline().expect("a live match has a deadline");
            let next = now + Millis(rng.random_range(0..pace));
            now = now.max(next.min(deadline.at));
            let events = match deadline.at <= now {
                true => vec![Event::Ended(deadline.outcome)],
                false => any_events(&mut rng, &duel, now, secrets),
            };
            for event in events {
                duel.apply(now, &event).unwrap();
                history.push(Snapshot { now, event, duel: duel.clone() });
            }
        }
        check(setup, secrets, &history);
    }
}

fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn replaying_a_stored_log_gives_the_same_state() {
    for_any_match(|setup, _, history| {
        let mut replayed = Match::new(stored(&setup));
        for Snapshot { now, event, duel } in history {
            replayed.apply(stored(now), &stored(event)).unwrap();
            assert_eq!(&replayed, duel);
        }
    });
}

/// All that is sent to this viewer after an event, as text.
fn shown(Snapshot { now, event, duel }: &Snapshot, viewer: Option<Seat>) -> String {
    serde_json::to_string(&(duel.view(viewer, *now), duel.announce(event, *now))).unwrap()
}

#[test]
fn nothing_shows_a_hidden_secret() {
    for_any_match(|_, secrets, history| {
        for snapshot in history.iter().filter(|snapshot| snapshot.duel.outcome().is_none()) {
            for (seat, viewer) in
                Seat::BOTH.into_iter().flat_map(|seat| [(seat, Some(seat.rival())), (seat, None)])
            {
                // The same digits may be in plain sight as a guess, or as the viewer's own secret.
                let secret = secrets[seat];
                let guessed = snapshot.duel.rows(seat, 0).any(|row| row.code == secret);
                if !guessed && secret != secrets[seat.rival()] {
                    let text = shown(snapshot, viewer);
                    assert!(!text.contains(&format!("\"{secret}\"")), "{secret} is in {text}");
                }
                assert_eq!(snapshot.duel.view(viewer, snapshot.now).seats[seat].secret, None);
            }
        }
    });
}

#[test]
fn in_totals_nothing_shows_a_mark() {
    for_any_match(|setup, _, history| {
        for snapshot in history {
            let has_rows = snapshot.duel.rows(setup.first, 0).next().is_some();
            let expected = has_rows && setup.terms.format() == Format::Positional;
            for viewer in [Some(Seat::Zero), Some(Seat::One), None] {
                let text = shown(snapshot, viewer);
                let as_values = ["exact\",", "exact\"]", "present\",", "present\"]", "absent"];
                assert_eq!(as_values.iter().any(|mark| text.contains(mark)), expected, "{text}");
            }
        }
    });
}

#[test]
fn clocks_stay_within_the_budget_and_only_announced_events_are_numbered() {
    for_any_match(|setup, _, history| {
        let mut seq = 0;
        for Snapshot { now, event, duel } in history {
            let timing = duel.timing(*now);
            seq += u64::from(duel.announce(event, *now).is_some());
            assert_eq!(timing.seq, seq);
            assert!(timing.clocks.0.iter().all(|left| *left <= setup.terms.clock()), "{timing:?}");
            assert!(timing.phase == Phase::Choosing || timing.running.0 != [true; 2]);
        }
    });
}
