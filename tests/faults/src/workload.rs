//! The players of a trial: many pairs, each of which starts a new match when one ends.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use picas_client::Api;
use picas_harness::deployment::Deployment;
use picas_harness::player::{Reconnection, RecordingPlayer};
use picas_history::{Stalls, TOLERANCE};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::pair::{Behaviour, Pair};

/// A pair that makes no progress for this long is stuck. This is less than the minute for which a
/// dropped player's clock may be paused, so a pause without a reason is noticed.
const STUCK_AFTER: Duration = Duration::from_secs(45);
pub const POLL: Duration = Duration::from_millis(20);

/// Pairs connect one by one, so that they do not all move at the same moment.
const ARRIVAL_GAP: Duration = Duration::from_millis(2);

/// For this many steady pairs there is one pair of each other behaviour, and at least one on each
/// node.
const STEADY_PER_OTHER: usize = 50;
const MIN_OTHERS: usize = 2;

/// The settings and flags that all pairs share.
pub struct WorkloadState {
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub think: Duration,
    /// How many guesses the winner makes.
    pub rounds: RangeInclusive<usize>,
    /// While this is set, nobody cracks a secret.
    pub is_keeping_matches_live: Cell<bool>,
    /// Once this is set, everyone cracks the secret at their next turn, and starts no other match.
    pub is_finishing: Cell<bool>,
    /// Whether a spectator watches each match in which a player quits. A spectator is told of the
    /// end even if no player can be.
    pub has_spectators: Cell<bool>,
    pub may_step_out: Cell<bool>,
    pub started: Cell<usize>,
    /// The stalls of the players' thread.
    pub stalls: Stalls,
}

impl WorkloadState {
    pub fn new(picas: &Deployment, think: Duration, rounds: RangeInclusive<usize>) -> Self {
        let (is_keeping_matches_live, is_finishing, has_spectators, may_step_out, started) =
            Default::default();
        let (api, socket_urls, stalls) =
            (picas.api(), picas.socket_urls(), Stalls::of_this_thread());
        Self {
            api,
            socket_urls,
            think,
            rounds,
            is_keeping_matches_live,
            is_finishing,
            has_spectators,
            may_step_out,
            started,
            stalls,
        }
    }
}

pub struct Workload {
    pub shared: Rc<WorkloadState>,
    pairs: Rc<RefCell<Vec<Rc<Pair>>>>,
    steady: usize,
    added: Cell<usize>,
    playing: RefCell<JoinSet<()>>,
}

impl Workload {
    /// Starts with this many steady pairs.
    pub fn new(shared: WorkloadState, steady: usize) -> Self {
        let (pairs, added, playing) = Default::default();
        let workload = Self { shared: Rc::new(shared), pairs, steady, added, playing };
        workload.add_pairs(steady, Behaviour::Steady);
        workload
    }

    /// Adds a few pairs that play one match each.
    pub fn add_a_few(&self, behaviour: Behaviour) {
        self.add_pairs((self.steady / STEADY_PER_OTHER).max(MIN_OTHERS), behaviour);
    }

    fn add_pairs(&self, count: usize, behaviour: Behaviour) {
        self.added.update(|added| added + count);
        for number in 0..count {
            let (shared, pairs) = (self.shared.clone(), self.pairs.clone());
            self.playing.borrow_mut().spawn_local(async move {
                sleep(ARRIVAL_GAP * number as u32).await;
                let pair = Rc::new(
                    Pair::connect(&shared.api, &shared.socket_urls, number, behaviour).await,
                );
                pairs.borrow_mut().push(pair.clone());
                while pair.play(&shared).await
                    && behaviour == Behaviour::Steady
                    && !shared.is_finishing.get()
                {}
                pair.has_finished.set(true);
            });
        }
    }

    pub fn pairs(&self) -> Vec<Rc<Pair>> {
        self.pairs.borrow().clone()
    }

    /// Waits until every pair has reached the state in which the fault should find it.
    pub async fn await_ready_for_fault(&self) {
        let is_ready_for_fault = || {
            self.pairs.borrow().iter().filter(|pair| pair.is_ready_for_fault.get()).count()
                == self.added.get()
        };
        assert!(holds_in_time(is_ready_for_fault).await, "some pairs got stuck before the fault");
    }

    /// Has the players whose behaviour is [`Behaviour::StepsOut`] drop their sockets, and waits
    /// until they are away.
    pub async fn step_out(&self) {
        // If a player leaves this close to a fault, the checker allows that the fault may have
        // caused it. It would then not check the grace period of those who left.
        sleep(TOLERANCE + 5 * POLL).await;
        let pairs = self.pairs().into_iter().filter(|pair| pair.behaviour == Behaviour::StepsOut);
        pairs.for_each(|pair| pair.is_ready_for_fault.set(false));
        self.shared.may_step_out.set(true);
        self.await_ready_for_fault().await;
    }

    /// Waits, with no time limit, until every player who is to quit has lost.
    pub async fn await_quitters(&self) {
        let is_done = |pair: &&Rc<Pair>| !pair.behaviour.quits() || pair.has_finished.get();
        while self.pairs().iter().filter(is_done).count() < self.added.get() {
            sleep(POLL).await;
        }
    }

    /// Waits until each steady pair has had this many more moves acknowledged. Returns false if one
    /// is stuck.
    pub async fn await_moves(&self, more: usize) -> bool {
        let steady = self.pairs().into_iter().filter(|pair| pair.behaviour == Behaviour::Steady);
        let goals: Vec<_> = steady.map(|pair| (pair.acknowledged.get() + more, pair)).collect();
        holds_in_time(|| goals.iter().all(|(goal, pair)| pair.acknowledged.get() >= *goal)).await
    }

    /// Waits until this many more matches have started.
    pub async fn await_starts(&self, more: usize) -> bool {
        let goal = self.shared.started.get() + more;
        holds_in_time(|| self.shared.started.get() >= goal).await
    }

    /// Waits until every player who began on this presence node has reconnected, except those who
    /// left for good.
    pub async fn await_reconnections(&self, node: usize) -> bool {
        let has_moved = |player: &RecordingPlayer| {
            let state = player.state.borrow();
            player.home != node || state.is_connected && !state.losses.is_empty()
        };
        let is_done = |pair: &Rc<Pair>| {
            pair.players.iter().skip(pair.behaviour.is_gone_at_the_end().into()).all(has_moved)
        };
        holds_in_time(|| self.pairs.borrow().iter().all(is_done)).await
    }

    /// Returns the absences since that time, except those that a player chose.
    pub fn absences_since(&self, since: Instant) -> Vec<Reconnection> {
        let pairs = self.pairs.borrow();
        let players =
            pairs.iter().flat_map(|pair| &pair.players[usize::from(pair.left.get().is_some())..]);
        let absences = players.flat_map(|player| player.state.borrow().absences.clone());
        absences.filter(|absence| absence.from >= since).collect()
    }

    /// Lets every match end. A match that does not end is reported by [`crate::expected::check`].
    pub async fn close(&mut self) {
        self.shared.is_finishing.set(true);
        let all_gone = async {
            while let Some(outcome) = self.playing.get_mut().join_next().await {
                outcome.expect("a pair's task");
            }
        };
        let _ = timeout(STUCK_AFTER, all_gone).await;
    }
}

async fn holds_in_time(holds: impl Fn() -> bool) -> bool {
    let waiting = async {
        while !holds() {
            sleep(POLL).await;
        }
    };
    timeout(STUCK_AFTER, waiting).await.is_ok()
}
