//! The people who hold a socket, and play no match.

use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{Command, Format};
use rand::seq::IndexedRandom;
use tokio::time::Instant;

use super::player::Player;
use super::pool::Pool;
use super::run::Run;
use crate::figures::step::Step;

/// Viewers fetch the lobby's lists as often as the web client does.
pub const POLL_EVERY: Duration = Duration::from_millis(1500);

const LEADERBOARD_EVERY: Duration = Duration::from_secs(5);

/// A watcher goes on to another match after this long, if theirs has not ended.
const LONGEST_WATCH: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Visitor {
    Idle,
    Viewer,
    Watcher,
    LeaderboardReader,
}

/// Arrives when due, and stays until the end of the run.
pub async fn visit(run: &Run, pool: &Pool, visitor: Visitor, number: u32, due: Instant) {
    run.sleep_until(due).await;
    if !run.includes(due) {
        return;
    }
    let Some(player) = pool.visitor(due).await else { return };
    let api = &run.server.api;
    match visitor {
        Visitor::Idle => {}
        Visitor::Viewer => {
            let lists = || async { api.offers(1).await.and(api.activity().await) };
            Box::pin(poll(run, due, POLL_EVERY, async |due| {
                _ = run.request(Step::List, due, lists()).await
            }))
            .await;
        }
        Visitor::LeaderboardReader => {
            let format = if number.is_multiple_of(2) { Format::Positional } else { Format::Totals };
            let read =
                async |due| _ = run.request(Step::Leaderboard, due, api.leaderboard(format)).await;
            Box::pin(poll(run, due, LEADERBOARD_EVERY, read)).await;
        }
        Visitor::Watcher => Box::pin(watch(run, &player, number)).await,
    }
    run.sleep_until(run.ends).await;
}

async fn poll(run: &Run, mut due: Instant, every: Duration, ask: impl AsyncFn(Instant)) {
    while run.includes(due + every) {
        due += every;
        run.sleep_until(due).await;
        if !run.is_cut_short() {
            ask(due).await;
        }
    }
}

async fn watch(run: &Run, player: &Rc<Player>, number: u32) {
    // The low numbers are those of the matches.
    let mut rng = run.rng(!number);
    while run.includes(Instant::now()) {
        let list = run.request(Step::LiveList, Instant::now(), run.server.api.live_matches()).await;
        if let Some(id) = list.and_then(|list| Some(list.matches.choose(&mut rng)?.id))
            && let Some(Ok(_)) =
                run.with_timeout(player.call(Command::Watch { r#match: id.to_string() })).await
        {
            let ended = player.client.until(|state| state.view(id)?.result);
            tokio::select! {
                _ = ended => {}
                () = run.sleep_until(run.ends.min(Instant::now() + LONGEST_WATCH)) => {}
            }
            run.with_timeout(player.call(Command::Unwatch { r#match: id.to_string() })).await;
        }
        run.sleep_until(run.ends.min(Instant::now() + POLL_EVERY)).await;
    }
}
