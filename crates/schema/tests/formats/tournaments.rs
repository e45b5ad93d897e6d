use picas_cluster::record::encode;
use picas_schema::tournament::log::{Entry, ReplayedLog};
use picas_store::{EntryId, StoredEntry};
use picas_tournament::Phase;
use rand::RngExt;

use crate::mutation::{ROUNDS, mutate, seeded};

/// A Swiss of three players with two legs, which is cancelled after its first round.
fn sample() -> Vec<StoredEntry> {
    let lines = (1..).zip(include_str!("tournament-1.txt").lines());
    lines.map(|(id, body)| StoredEntry { id: EntryId(id), body: body.into() }).collect()
}

#[test]
fn a_tournaments_log_of_format_1_replays_and_is_still_written_so() {
    let log = ReplayedLog::replay(&sample()).unwrap().unwrap();
    let standings = log.state.standings();
    let rows = standings
        .iter()
        .map(|row| (log.players[row.entrant.index()].name.as_str(), row.score.points));
    assert_eq!(rows.collect::<Vec<_>>(), [("Bo", 2), ("Cy", 2), ("Ana", 0)]);
    assert_eq!((log.state.phase(), log.matches.len()), (Phase::Cancelled, 2));
    for stored in sample() {
        assert_eq!(encode(&Entry::decode(&stored.body).unwrap()), stored.body);
    }
}

#[test]
fn a_damaged_tournament_log_is_refused_or_replayed() {
    let (mut rng, sample) = (seeded(), sample());
    let mut refused = 0;
    for _ in 0..ROUNDS {
        let mut log = sample.clone();
        let [one, other] = [(); 2].map(|()| rng.random_range(0..log.len()));
        match rng.random_range(0..6) {
            0 => log.swap(one, other),
            1 => log.insert(one, log[other].clone()),
            2 => _ = log.remove(one),
            _ => log[one].body = mutate(&mut rng, &log[one].body),
        }
        match ReplayedLog::replay(&log) {
            Ok(Some(log)) => assert!(log.state.standings().len() <= log.players.len()),
            _ => refused += 1,
        }
    }
    assert!((1..ROUNDS).contains(&refused), "{refused} of {ROUNDS} were refused");
}
