use picas_cluster::record::encode;
use picas_rules::{Millis, Outcome, Reason, Seat};
use picas_schema::log::{Entry, ReplayedLog, Unreadable};
use picas_schema::timekeeping::ClockMark;
use picas_schema::timeline;
use picas_store::StoredEntry;
use rand::RngExt;

use crate::mutation::{ROUNDS, mutate, seeded};

/// A match with every kind of event, as Redis holds it.
fn sample() -> Vec<StoredEntry> {
    parse(include_str!("log-1.txt"))
}

/// One that a node of the first release took over, at its last entry.
fn sample_with_timekeeping() -> Vec<StoredEntry> {
    parse(include_str!("log-1-timekeeping.txt"))
}

fn parse(text: &str) -> Vec<StoredEntry> {
    let entry = |line: &str| {
        let (id, body) = line.split_once(' ').unwrap();
        StoredEntry { id: id.parse().unwrap(), body: body.into() }
    };
    text.lines().map(entry).collect()
}

#[test]
fn a_log_of_format_1_replays() {
    let ReplayedLog { seating, state, at, .. } = ReplayedLog::replay(&sample()).unwrap().unwrap();
    assert_eq!((seating.players[Seat::One].name.as_str(), seating.series.played), ("Bo", 1));
    assert_eq!(state.outcome(), Some(Outcome::win(Seat::Zero, Reason::Cracked)));
    assert_eq!(at, Millis(8_000));
    assert_eq!(state.timing(at).clocks.0, [Millis(58_000), Millis(55_000)]);
}

#[test]
fn timekeeping_holds_until_it_changes_or_another_owner_takes_over() {
    let log = sample_with_timekeeping();
    let waited = [2, 3, 4].map(|entries| {
        let history = ReplayedLog::replay(&log[..entries]).unwrap().unwrap();
        history.timekeeping.map(|record| record.seats[Seat::Zero].waited)
    });
    assert_eq!(waited, [Some(Millis::ZERO), Some(Millis(400)), None]);
}

#[test]
fn a_clock_mark_is_read_and_still_written_so() {
    let text = r#"{"at":9000,"downtime":700,"silent":[["presence-000000000000000a",{"until":8800,"delayed":[1441,7500]}]]}"#;
    assert_eq!(encode(&serde_json::from_str::<ClockMark>(text).unwrap()), text);
}

#[test]
fn entries_are_still_written_as_they_were() {
    for stored in [sample(), sample_with_timekeeping()].concat() {
        assert_eq!(Entry::decode(&stored).unwrap().encode(stored.id).body, stored.body);
    }
}

#[test]
fn a_later_releases_fields_and_causes_are_read_but_not_its_format() {
    let changed = |from: &str, to: &str| {
        let change =
            |stored: StoredEntry| StoredEntry { body: stored.body.replace(from, to), ..stored };
        let log: Vec<_> = sample().into_iter().map(change).collect();
        ReplayedLog::replay(&log).map(|history| history.unwrap().state.outcome().is_some())
    };
    assert_eq!(changed(r#""seat":"#, r#""later":[1],"seat":"#), Ok(true));
    assert_eq!(changed(r#""v":1"#, r#""v":1,"later":{}"#), Ok(true));
    assert_eq!(changed("reconnect", "eclipse"), Ok(true));
    assert_eq!(changed(r#""v":1"#, r#""v":2"#), Err(Unreadable));
}

#[test]
fn a_damaged_log_is_refused_or_replayed() {
    let (mut rng, sample) = (seeded(), sample());
    let mut replayed = 0;
    for _ in 0..ROUNDS {
        let mut log = sample.clone();
        for _ in 0..rng.random_range(1..4) {
            let [one, other] = [(); 2].map(|()| rng.random_range(0..log.len()));
            match rng.random_range(0..8) {
                0 => log.swap(one, other),
                1 => log.insert(one, log[other].clone()),
                2 if log.len() > 1 => _ = log.remove(one),
                3 => log.truncate(one + 1),
                _ => log[one].body = mutate(&mut rng, &log[one].body),
            }
        }
        if let Ok(Some(ReplayedLog { state, at, .. })) = timeline::replay(&log, drop) {
            replayed += 1;
            let _ = (state.next_deadline(), state.next_pause_end());
            let shown = state.view(None, at).seats.0.map(|seat| seat.secret.is_some());
            assert!(state.outcome().is_some() || shown == [false; 2]);
        }
    }
    assert!((ROUNDS / 20..ROUNDS).contains(&replayed), "{replayed} of {ROUNDS} were replayed");
}
