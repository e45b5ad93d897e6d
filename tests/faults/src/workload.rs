//! Many tables, each of which replaces its match when it ends.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use picas_client::Api;
use picas_harness::deployment::Deployment;
use picas_harness::player::{Absence, RecordingPlayer};
use picas_history::{Stalls, TOLERANCE};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::pair::{Behaviour, Pair};

/// Whoever has got nowhere in this long is stuck. It is less than the minute for which a player
/// can be excused, so an excuse that nobody has earned shows.
const STUCK_AFTER: Duration = Duration::from_secs(45);
pub const POLL: Duration = Duration::from_millis(20);

/// Tables arrive one by one, so that they don't move in step.
const ARRIVAL_GAP: Duration = Duration::from_millis(2);

/// For so many steady tables there is one of each other habit, and at least one on each node.
const STEADY_PER_OTHER: usize = 50;
const MIN_OTHERS: usize = 2;

/// What all tables share.
pub struct WorkloadState {
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub think: Duration,
    /// How many guesses the winner makes.
    pub rounds: RangeInclusive<usize>,
    /// Nobody cracks a secret meanwhile.
    pub is_keeping_matches_live: Cell<bool>,
    /// Everyone cracks the secret at their next turn, and goes home.
    pub is_finishing: Cell<bool>,
    /// Each quitter's match has a spectator, who is told of its end even if no player can be.
    pub has_spectators: Cell<bool>,
    pub may_step_out: Cell<bool>,
    pub started: Cell<usize>,
    /// Those of the players' thread.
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
    /// Begins with so many steady tables.
    pub fn new(shared: WorkloadState, steady: usize) -> Self {
        let (pairs, added, playing) = Default::default();
        let workload = Self { shared: Rc::new(shared), pairs, steady, added, playing };
        workload.add_pairs(steady, Behaviour::Steady);
        workload
    }

    /// Adds a few tables that play one match each.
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

    /// Waits until all who were invited are playing as their habit is.
    pub async fn await_ready_for_fault(&self) {
        let is_ready_for_fault = || {
            self.pairs.borrow().iter().filter(|pair| pair.is_ready_for_fault.get()).count()
                == self.added.get()
        };
        assert!(holds_in_time(is_ready_for_fault).await, "some tables got stuck before the fault");
    }

    /// Has the players of that habit step out, and waits until they are away.
    pub async fn step_out(&self) {
        // The checker gives the doubt to a player who leaves this close to a fault, and would then
        // not hold the leavers to their grace.
        sleep(TOLERANCE + 5 * POLL).await;
        let pairs = self.pairs().into_iter().filter(|pair| pair.behaviour == Behaviour::StepsOut);
        pairs.for_each(|pair| pair.is_ready_for_fault.set(false));
        self.shared.may_step_out.set(true);
        self.await_ready_for_fault().await;
    }

    /// Waits, with no limit, until all who were invited to quit have lost.
    pub async fn await_quitters(&self) {
        let is_done = |pair: &&Rc<Pair>| !pair.behaviour.quits() || pair.has_finished.get();
        while self.pairs().iter().filter(is_done).count() < self.added.get() {
            sleep(POLL).await;
        }
    }

    /// Waits until each steady table has had so many more moves acknowledged, or is stuck.
    pub async fn await_moves(&self, more: usize) -> bool {
        let steady = self.pairs().into_iter().filter(|pair| pair.behaviour == Behaviour::Steady);
        let goals: Vec<_> = steady.map(|pair| (pair.acknowledged.get() + more, pair)).collect();
        holds_in_time(|| goals.iter().all(|(goal, pair)| pair.acknowledged.get() >= *goal)).await
    }

    /// Waits until so many more matches have started.
    pub async fn await_starts(&self, more: usize) -> bool {
        let goal = self.shared.started.get() + more;
        holds_in_time(|| self.shared.started.get() >= goal).await
    }

    /// Waits until every player who began on this presence node is on another, if they are to stay.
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

    /// Every socket that was lost since then, but not by its player's own doing.
    pub fn absences_since(&self, since: Instant) -> Vec<Absence> {
        let pairs = self.pairs.borrow();
        let players =
            pairs.iter().flat_map(|pair| &pair.players[usize::from(pair.left.get().is_some())..]);
        let absences = players.flat_map(|player| player.state.borrow().absences.clone());
        absences.filter(|absence| absence.from >= since).collect()
    }

    /// Lets every match end. The script's check finds those that don't.
    pub async fn close(&mut self) {
        self.shared.is_finishing.set(true);
        let all_gone = async {
            while let Some(outcome) = self.playing.get_mut().join_next().await {
                outcome.expect("a table's task");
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
