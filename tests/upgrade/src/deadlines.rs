//! Checks that deadlines expire when they are due. Each check returns its match's `ended` event.

use std::time::{Duration, Instant};

use picas_harness::deployment::Deployment;
use picas_harness::player::{Duel, terms};
use serde_json::{Value, json};

pub const GRACE: Duration = Duration::from_secs(5);
const CLOCK_MS: u64 = 5_000;
/// Healthy nodes promise 500 ms, and a busy machine is allowed as much again.
const MOST_LATE: Duration = Duration::from_secs(1);
/// The server counts in whole milliseconds.
const ROUNDING: Duration = Duration::from_millis(10);

pub async fn an_idler_loses_on_time(picas: &Deployment, pairing: &str) -> Value {
    let mut terms = terms();
    terms["clock_ms"] = CLOCK_MS.into();
    let mut duel = Duel::choosing(picas, terms).await;
    duel.a.ok(duel.ready(Duel::SECRET_A)).await;
    let readied = duel.both("readied").await;
    let clock = Duration::from_millis(readied["clocks_ms"][duel.seat_a].as_u64().unwrap());

    // The idler's clock stands still until the rival is ready too.
    let due = Instant::now() + clock;
    duel.b.ok(duel.ready(Duel::SECRET_B)).await;
    let ended = duel.both("ended").await;
    assert_on_time(due, &format!("{pairing}: a time-out"));
    assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "timeout"}), "{pairing}");
    ended
}

pub async fn a_leaver_forfeits(picas: &Deployment, pairing: &str) -> Value {
    let mut duel = Duel::playing(picas, terms()).await;
    let due = Instant::now() + GRACE;
    duel.b.close().await;
    let ended = duel.a.expect("ended").await;
    assert_on_time(due, &format!("{pairing}: a forfeit"));
    assert_eq!(ended["result"], json!({"winner": duel.seat_a, "reason": "forfeit"}), "{pairing}");
    ended
}

fn assert_on_time(due: Instant, what: &str) {
    let now = Instant::now();
    assert!(now + ROUNDING >= due, "{what} fell {:?} early", due - now);
    let late = now.saturating_duration_since(due);
    assert!(late <= MOST_LATE, "{what} fell {late:?} late");
    println!("{what} fell {} ms after it was due", late.as_millis());
}
