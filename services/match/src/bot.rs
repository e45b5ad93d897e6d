//! Runs the practice bots. A bot keeps no state between moves, so a takeover needs no special
//! handling for it.

use std::rc::Rc;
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

/// This many hard bots may have the turn at once, and each search in full. Any more share the same
/// budget, so a crowd makes the hard bot a little weaker, and makes no bot slow.
const FULL_SEARCHES: f64 = 12.0;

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
pub struct Bots {
    threads: Arc<Semaphore>,
    /// Each hard bot holds a weak reference while it has the turn, so the weak count tracks them.
    searching: Rc<()>,
}

impl Default for Bots {
    fn default() -> Self {
        Self { threads: Arc::new(Semaphore::new(THREADS)), searching: Rc::default() }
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

        let _searching = (turn.level == Level::Hard).then(|| Rc::downgrade(&self.searching));
        let effort = (FULL_SEARCHES / Rc::weak_count(&self.searching) as f64).min(1.0);
        let work = async {
            let thread = self.threads.acquire_owned().await.expect("it is never closed");
            let work = tokio::task::spawn_blocking(move || {
                let (_thread, _timer) = (thread, metrics::BOT.start_timer());
                choose(&turn, effort, &mut rng)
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

fn choose(BotTurn { level, seat, view, .. }: &BotTurn, effort: f64, rng: &mut StdRng) -> Action {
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
    let code = picas_solver::guess_with_effort(level, terms, &own.rows, effort, rng);
    Action::Guess { index: own.row_count, digits: UncheckedCode(code.to_string()) }
}
