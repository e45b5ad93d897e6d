//! Watches a run from the side: it measures this process's own lag, and prints the progress.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::figures::counters::total;
use crate::figures::metrics::METRICS;
use crate::play::run::Run;
use crate::report::summary::ms;

const LAG_SAMPLED_EVERY: Duration = Duration::from_millis(10);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// Measures how late this process's own timers are. Each sample is due at a fixed time, so a long
/// pause counts once for every sample that it delayed.
pub async fn watch_lag(run: &Run) {
    let mut due = run.measured_from;
    while run.includes(due) {
        run.sleep_until(due).await;
        run.counters().lag_us.record(due.elapsed());
        METRICS.lag.observe(due.elapsed().as_secs_f64());
        due += LAG_SAMPLED_EVERY;
    }
}

pub async fn show(run: &Run) {
    let (mut shown, profile) = (run.began, run.scenario.profile());
    loop {
        let (now, live) = (Instant::now(), run.live_matches.get());
        run.second(now).live_matches = live;
        METRICS.live_matches.set(live as i64);
        if run.scenario.rate.is_none() {
            METRICS.planned_matches.set(profile.matches_at(now - run.began).ceil() as i64);
        }
        if now - shown >= PROGRESS_EVERY {
            shown = now;
            let seconds = run.counters().seconds_per_entry.unwrap_or(1);
            let last_whole = now.checked_sub(Duration::from_secs(seconds)).unwrap_or(now);
            let (phase, moves) = (phase(run, now), run.second(last_whole).move_us.percentiles());
            let counters = run.counters();
            eprintln!(
                "{:>4} s  {phase:<9}  {live} matches  {} moves/s  p99 {} ms  {} errors  {} violations",
                (now - run.began).as_secs(),
                moves.count / seconds,
                ms(moves.p99),
                total(&counters.errors),
                total(&counters.violations),
            );
        }
        sleep(PROGRESS_EVERY / 4).await;
    }
}

fn phase(run: &Run, now: Instant) -> String {
    match run.counters().stages.get(run.stage_at(now)) {
        _ if !run.includes(now) => "finishing",
        Some(stage) => &stage.name,
        None if now < run.began + run.scenario.ramp() => "ramp",
        None if now < run.measured_from => "warm-up",
        None => "measuring",
    }
    .into()
}
