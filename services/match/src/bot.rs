//! Runs the practice bots. A bot keeps no state between moves, so a takeover needs no special
//! handling for it.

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

/// How many threads all bots share. The limit keeps them from taking CPU time from the match
/// actors.
const THREADS: usize = 1;

/// How long a bot pauses before it moves. This lets the player watch their own guess being marked
/// first.
const PAUSE_MS: std::ops::Range<u64> = 700..1600;

/// A bot's pause is at most its remaining time divided by this.
const CLOCK_DIVISOR: u32 = 12;

/// The input for one move of a bot. It holds the same view that a human in that seat would get, so
/// the bot cannot see its rival's secret.
pub struct BotTurn {
    pub player: PlayerId,
    pub level: Level,
    pub seat: Seat,
    pub view: View,
}

/// Computes the bots' moves on blocking threads, at most [`THREADS`] at a time.
#[derive(Clone)]
pub struct Bots(Arc<Semaphore>);

impl Default for Bots {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(THREADS)))
    }
}

impl Bots {
    /// Chooses the bot's move, and returns it after a short random pause. The bot's clock is
    /// charged only for that pause, and not for any wait for a free thread.
    pub async fn make_move(self, node: Node, turn: BotTurn) -> PlayerCommand {
        let mut rng: StdRng = node.rng().fork();
        let (player, timing, seat) = (turn.player, turn.view.timing, turn.seat);
        let pause = Duration::from_millis(rng.random_range(PAUSE_MS));
        let pause = pause.min(timing.clocks[seat].duration() / CLOCK_DIVISOR);
        let due = Instant::now() + pause;

        let work = async {
            let thread = self.0.acquire_owned().await.expect("it is never closed");
            let work = tokio::task::spawn_blocking(move || {
                let (_thread, _timer) = (thread, metrics::BOT.start_timer());
                choose(&turn, &mut rng)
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
            origin: None,
        }
    }
}

fn choose(BotTurn { level, seat, view, .. }: &BotTurn, rng: &mut StdRng) -> Action {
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
