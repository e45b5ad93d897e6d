//! The real lobby, match and presence services on virtual time, with scripted players, a network
//! that loses, delays and repeats, and processes that lag, pause and die. A seed fixes all of it.
//!
//! [`run`] plays one random seed, and [`script`] a scenario that a test spells out. Both end with the
//! checker's verdict on every match.

mod client;
mod conditions;
mod connection;
mod crowd;
mod defect;
mod faults;
mod network;
mod overload;
mod player;
mod process;
mod recorder;
mod store;
mod tournament;
mod traffic;
mod world;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Once;
use std::time::Duration;

use tokio::task::{JoinHandle, LocalSet, spawn_local};
use tokio::time::{Instant, sleep};

pub use self::client::{Client, State};
pub use self::crowd::CrowdResult;
pub use self::defect::Defect;
pub use self::faults::Fault;
pub use self::overload::OverloadResult;
pub use self::process::Process;
pub use self::recorder::RunSummary;
pub use self::tournament::SimulatedTournament;
pub use self::traffic::Usage;
pub use self::world::{Options, World};

/// With the system's allocator, a sixth of a run's time goes on allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Faults and new matches start during this first part of a run.
const FAULT_PHASE: Duration = Duration::from_secs(12);

/// Every match must then end within this time, which covers both players' allowances and a whole
/// clock.
const END_TIMEOUT: Duration = Duration::from_secs(150);

const PAIRS: usize = 3;
const DENSE_PAIRS: usize = 8;

thread_local! {
    static PANICS: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Plays one random run. One seed in eight has no faults, and checks that players are charged in
/// full.
pub fn run(seed: u64, options: Options) -> RunSummary {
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
    let options = Options { is_faultless: seed.is_multiple_of(8) && !options.is_dense, ..options };
    let mut summary = script(seed, options, play_at_random);
    summary.violations.extend(PANICS.take().unwrap_or_default());
    summary
}

pub fn script(seed: u64, options: Options, scenario: impl AsyncFnOnce(Rc<World>)) -> RunSummary {
    on_virtual_time(async {
        let world = World::new(seed, options);
        scenario(world.clone()).await;
        let summary = recorder::summarize(&world);
        world.stop().await;
        summary
    })
}

/// Kills a match node under this many matches, on processes that can do little at a time,
/// and whose every store call and message takes `latency` more.
pub fn overload(matches: usize, latency: Duration) -> OverloadResult {
    on_virtual_time(overload::overload(matches, latency))
}

/// Has this many players each play one match at the same time, on a cluster that is sized for them,
/// while a match node is killed.
pub fn crowd(seed: u64, players: usize, players_per_presence: usize) -> CrowdResult {
    on_virtual_time(crowd::run(seed, players, players_per_presence))
}

fn on_virtual_time<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().expect("a runtime");
    LocalSet::new().block_on(&runtime, work)
}

async fn play_at_random(world: Rc<World>) {
    let spectator = spawn_local(player::spectate(world.clone()));
    let players = match world.options.has_tournament {
        true => tournament::play_at_random(&world).await,
        false => play_pairs(&world).await,
    };
    let began = Instant::now();
    let stuck = || (0..players.len()).filter(|&index| !players[index].is_finished());
    while stuck().next().is_some() || !recorder::is_settled(&world) {
        if began.elapsed() > END_TIMEOUT {
            let stuck: Vec<_> = stuck().collect();
            world
                .add_violation(format!("play did not come to an end; players {stuck:?} are stuck"));
            break;
        }
        sleep(Duration::from_millis(250)).await;
    }
    players.iter().chain([&spectator]).for_each(|player| player.abort());
}

async fn play_pairs(world: &Rc<World>) -> Vec<JoinHandle<()>> {
    let pairs = if world.options.is_dense { DENSE_PAIRS } else { PAIRS };
    let players = (0..pairs).flat_map(|_| player::pair(world)).collect();
    let faults = spawn_local(faults::inject_at_random(world.clone()));
    sleep(FAULT_PHASE).await;
    world.is_winding_down.set(true);
    let _ = faults.await;
    players
}
