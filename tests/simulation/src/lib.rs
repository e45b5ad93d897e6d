//! The real lobby, match and presence services on virtual time, with scripted players, a network
//! that loses, delays and repeats, and processes that pause and die. A seed fixes all of it.

mod audit;
mod connection;
mod faults;
mod network;
mod player;
mod process;
mod rush;
mod world;

use std::cell::RefCell;
use std::sync::Once;
use std::time::Duration;

use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep};

pub use self::rush::Rush;
use self::world::World;

/// For how long faults come and new matches start.
const STORM: Duration = Duration::from_secs(14);

/// By when every match must then have ended: a stranded player's minute, and a whole clock.
const CALM: Duration = Duration::from_secs(120);

const PAIRS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Prints every fault and frame.
    pub trace: bool,
    /// The store lets any append through, which the checks must then catch.
    pub without_fence: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    pub violations: Vec<String>,
    /// Of every frame and when it came.
    pub digest: u64,
    pub matches: usize,
    pub takeovers: usize,
    pub credits: usize,
}

thread_local! {
    static PANICS: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

pub fn run(seed: u64, options: Options) -> Report {
    // tokio and the match service both swallow panics.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            PANICS.with_borrow_mut(|panics| match panics {
                Some(panics) => panics.push(panic.to_string()),
                None => default(panic),
            });
        }));
    });
    PANICS.set(Some(Vec::new()));
    let mut report = on_virtual_time(simulate(seed, options));
    report.violations.extend(PANICS.take().unwrap_or_default());
    report
}

/// Kills a match node under this many matches, on processes that can do little at a time,
/// and whose every store call and message takes `latency` more.
pub fn rush(matches: usize, latency: Duration) -> Rush {
    on_virtual_time(rush::rush(matches, latency))
}

fn on_virtual_time<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().expect("a runtime");
    LocalSet::new().block_on(&runtime, work)
}

async fn simulate(seed: u64, options: Options) -> Report {
    let world = World::new(seed, options);
    let players: Vec<_> = (0..PAIRS).flat_map(|_| player::pair(&world)).collect();
    let storm = spawn_local(faults::storm(world.clone()));
    let _ = storm.await;
    world.is_calm.set(true);
    let began = Instant::now();
    while began.elapsed() < CALM
        && !(players.iter().all(|it| it.is_finished()) && audit::is_settled(&world))
    {
        sleep(Duration::from_millis(250)).await;
    }
    if began.elapsed() >= CALM {
        let stuck: Vec<_> =
            (0..players.len()).filter(|&index| !players[index].is_finished()).collect();
        world.violate(format!("play did not come to an end; players {stuck:?} are stuck"));
    }
    let report = audit::report(&world);
    players.iter().for_each(|player| player.abort());
    world.processes.take().iter().for_each(|process| process.kill());
    sleep(Duration::from_secs(1)).await;
    report
}
