//! Checks that the last release and this tree can run in one cluster, and read each other's logs.
//!
//! `tests/upgrade/run` runs this. It is an example and not a test so that CI compiles and lints
//! it without running it: it needs a second binary, and it asserts how soon deadlines fall.

mod deadlines;
mod population;
mod release;
mod replay;
mod rollout;
mod tournament;

use release::Release::{self, New, Old};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    picas_harness::player::allow_last_release();
    // These clusters mostly wait, so two can run side by side.
    tokio::join!(check_pairing(Old, New), check_pairing(New, Old));
    tokio::join!(check_pairing(Old, Old), check_pairing(New, New));
    tournament::check().await;
    rollout::check_data_folder().await;
    rollout::check_cluster().await;
    println!("The last release and this tree can run together");
}

/// Plays matches on match nodes of one release and presence nodes of another, and replays them.
async fn check_pairing(matches: Release, presence: Release) {
    let name = format!("{matches} match nodes with {presence} presence nodes");
    let grace = format!("{}s", deadlines::GRACE.as_secs());
    let mut picas = release::plan(matches, presence).with("grace", &grace).start().await;
    let (idled, left) = tokio::join!(
        deadlines::an_idler_loses_on_time(&picas, &name),
        deadlines::a_leaver_forfeits(&picas, &name)
    );
    let eventful = replay::play_through_faults(&mut picas).await;
    replay::check(&mut picas, matches, &[idled, left, eventful], &name).await;
}
