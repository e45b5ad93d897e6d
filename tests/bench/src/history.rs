//! Times the reads behind a profile page, in a database and in one ten times its size.

use std::time::Instant;

use picas_harness::servers::Database;
use picas_protocol::{MatchId, Name, Player, PlayerId};
use picas_records::{FinishedMatch, Ladder, Records};
use picas_rules::{BySeat, Format, Millis, Outcome, Reason, Seat, Setup, Terms};
use rand::RngExt;

use crate::usage::median;

const SIZES: [usize; 2] = [100_000, 1_000_000];

/// The number of players grows with the number of matches. In addition, one player is in a tenth of
/// all matches.
const MATCHES_PER_PLAYER: usize = 20;

const READS: usize = 1000;

/// Reads may slow down this much, because a larger index is deeper and fits the CPU's caches less
/// well.
const MOST_GROWTH: f64 = 1.3;

struct FilledDatabase {
    records: Records,
    players: Vec<PlayerId>,
    _database: Database,
}

/// Returns whether each read costs about the same at both sizes.
pub async fn run() -> bool {
    println!("| Median, µs | 100,000 matches | 1,000,000 matches | Ratio |\n|---|--:|--:|--:|");
    let mut has_passed = true;
    for (kind, open) in
        [("SQLite", Database::sqlite as fn() -> _), ("PostgreSQL", Database::postgres)]
    {
        let both = [fill(open(), SIZES[0]).await, fill(open(), SIZES[1]).await];
        for read in ["history", "deep history", "profile", "rating graph", "leaderboard"] {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..READS {
                for (filled, times) in both.iter().zip(&mut times) {
                    let began = Instant::now();
                    filled.read(read).await;
                    times.push(began.elapsed().as_secs_f64() * 1e6);
                }
            }
            let [small, large] = times.map(median);
            println!("| {kind}, {read} | {small:.0} | {large:.0} | {:.2}× |", large / small);
            has_passed &= large / small <= MOST_GROWTH;
        }
    }
    has_passed
}

impl FilledDatabase {
    async fn read(&self, what: &str) {
        let Self { records, players, .. } = self;
        let (anyone, place) =
            (players[rand::random_range(0..players.len())], players.len() * MATCHES_PER_PLAYER / 2);
        let found = match what {
            "history" => records.history(anyone, None, 20).await.unwrap().items.len(),
            "deep history" => {
                records.history(players[0], Some(place as i64), 20).await.unwrap().items.len()
            }
            "profile" => records
                .profile(anyone, &Ladder::default())
                .await
                .map(|profile| profile.wins + profile.losses)
                .unwrap() as usize,
            "rating graph" => {
                records.rating_points(players[0], Format::Positional, 500).await.unwrap().len()
            }
            _ => records
                .leaders(
                    &Ladder { max_deviation: 350, ..Ladder::default() },
                    Format::Positional,
                    0,
                    50,
                )
                .await
                .unwrap()
                .len(),
        };
        assert_ne!(found, 0, "{what}");
    }
}

/// Fills the database with rated matches, through the product's own recording code.
async fn fill(database: Database, matches: usize) -> FilledDatabase {
    let (records, rng) = (Records::new(database.url().parse().unwrap()), &mut rand::rng());
    records.prepare().await.unwrap();
    let players: Vec<_> =
        (0..matches / MATCHES_PER_PLAYER).map(|_| PlayerId::random(rng)).collect();
    let terms = Terms::new(5, true, Format::Positional, Millis(300_000)).unwrap().rated(true);
    let mut draw = |_| {
        let host = if rng.random_bool(0.1) { 0 } else { rng.random_range(0..players.len()) };
        let seated = [host, (host + rng.random_range(1..players.len())) % players.len()];
        FinishedMatch {
            paired_by: picas_rules::PairedBy::Server,
            tag: None,
            guessing: BySeat::default(),
            tournament: None,
            id: MatchId::random(rng),
            players: BySeat(
                seated.map(|index| Player::guest(players[index], Name::from_stored("Ana"))),
            ),
            setup: Setup::new(terms, Millis(30_000), Seat::Zero),
            outcome: Outcome {
                winner: Some(Seat::BOTH[rng.random_range(0..2)]),
                reason: Reason::Cracked,
            },
            guesses: BySeat([5; 2]),
            started_at: 0,
            ended_at: picas_cluster::record::time_of_day().as_millis() as u64,
            // Logs lie in a table of their own, which none of these reads touches.
            log: String::new(),
        }
    };
    let began = Instant::now();
    for _ in 0..matches / Records::MAX_BATCH {
        records.record(&(0..Records::MAX_BATCH).map(&mut draw).collect::<Vec<_>>()).await.unwrap();
    }
    eprintln!(
        "{matches} recorded in {records:?}, {:.0} a second",
        matches as f64 / began.elapsed().as_secs_f64()
    );
    database.execute("UPDATE players SET kind = 'account'");
    // A server's autovacuum would have done this by the time that it had so many matches.
    database.execute(if records.address().is_sqlite() { "ANALYZE" } else { "VACUUM ANALYZE" });
    FilledDatabase { records, players, _database: database }
}
