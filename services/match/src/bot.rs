//! The practice bots. One keeps nothing between moves, so a new owner recovers it like any match.

use std::sync::Arc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::{Level, PlayerId};
use picas_rules::{Action, Seat, UncheckedCode, View};
use picas_schema::message::{ClockReading, PlayerCommand};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use crate::metrics;

/// Bots share this many threads, so that however many play, the actors keep their core.
const THREADS: usize = 1;

/// Long enough for a person to see their own row turn over first.
const THINKS_FOR_MS: std::ops::Range<u64> = 700..1600;

/// A bot spends at most this share of its clock on a move.
const CLOCK_SHARE: u32 = 12;

/// All that a bot knows when it must move: the view that a player in its seat would be sent.
pub struct Prompt {
    pub player: PlayerId,
    pub level: Level,
    pub seat: Seat,
    pub view: View,
}

#[derive(Clone)]
pub struct Bots(Arc<Semaphore>);

impl Default for Bots {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(THREADS)))
    }
}

impl Bots {
    /// It is charged for the pause that it chose, and not for waiting for a thread.
    pub async fn think(self, node: Node, prompt: Prompt) -> PlayerCommand {
        let mut rng: StdRng = node.rng().fork();
        let (player, timing, seat) = (prompt.player, prompt.view.timing, prompt.seat);
        let pause = Duration::from_millis(rng.random_range(THINKS_FOR_MS));
        let pause = pause.min(timing.clocks[seat].duration() / CLOCK_SHARE);
        let due = Instant::now() + pause;

        let work = async {
            let thread = self.0.acquire_owned().await.expect("it is never closed");
            let work = tokio::task::spawn_blocking(move || {
                let (_thread, _timer) = (thread, metrics::BOT.start_timer());
                choose(&prompt, &mut rng)
            });
            work.await.expect("the solver takes any rows")
        };
        // The timer is set first, so that a simulation's order does not depend on the thread.
        let ((), action) = tokio::join!(biased; sleep_until(due), work);

        let move_number = timing.move_numbers[seat];
        let reading = Some(ClockReading { move_number, left: timing.clocks[seat] - pause.into() });
        PlayerCommand {
            request: move_number,
            player,
            action,
            held: Default::default(),
            reading,
            seen: None,
        }
    }
}

fn choose(Prompt { level, seat, view, .. }: &Prompt, rng: &mut StdRng) -> Action {
    let (own, terms) = (&view.seats[*seat], &view.setup.terms);
    if !own.ready {
        return Action::Ready {
            secret: UncheckedCode(picas_solver::secret(terms, rng).to_string()),
        };
    }
    let level = match level {
        Level::Easy => picas_solver::Level::Easy,
        Level::Medium => picas_solver::Level::Medium,
        Level::Hard => picas_solver::Level::Hard,
    };
    let code = picas_solver::guess(level, terms, &own.rows, rng);
    Action::Guess { index: own.row_count, digits: UncheckedCode(code.to_string()) }
}
