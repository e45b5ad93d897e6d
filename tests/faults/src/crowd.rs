//! Many tables, each of which replaces its match when it ends.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use picas_client::Api;
use picas_history::{Stalls, TOLERANCE};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::deployment::Deployment;
use crate::player::Player;
use crate::state::Absence;
use crate::table::{Behaviour, Table};

/// Whoever has got nowhere in this long is stuck. It is less than the minute for which a player
/// can be excused, so an excuse that nobody has earned shows.
const STUCK_AFTER: Duration = Duration::from_secs(45);
pub const POLL: Duration = Duration::from_millis(20);

/// Tables arrive one by one, so that they don't move in step.
const ARRIVAL_GAP: Duration = Duration::from_millis(2);

/// For so many steady tables there is one of each other habit, and at least one on each node.
const STEADY_PER_ODD: usize = 50;
const FEWEST_ODD: usize = 2;

/// What all tables share.
pub struct Shared {
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub think: Duration,
    /// How many guesses the winner makes.
    pub rounds: RangeInclusive<usize>,
    /// Nobody cracks a secret meanwhile.
    pub is_holding: Cell<bool>,
    /// Everyone cracks the secret at their next turn, and goes home.
    pub is_closing: Cell<bool>,
    /// Each quitter's match has a spectator, who is told of its end even if no player can be.
    pub has_spectators: Cell<bool>,
    pub may_step_out: Cell<bool>,
    pub started: Cell<usize>,
    /// Those of the players' thread.
    pub stalls: Stalls,
}

impl Shared {
    pub fn new(picas: &Deployment, think: Duration, rounds: RangeInclusive<usize>) -> Self {
        let (is_holding, is_closing, has_spectators, may_step_out, started) = Default::default();
        let (api, socket_urls, stalls) =
            (picas.api(), picas.socket_urls(), Stalls::of_this_thread());
        Self {
            api,
            socket_urls,
            think,
            rounds,
            is_holding,
            is_closing,
            has_spectators,
            may_step_out,
            started,
            stalls,
        }
    }
}

pub struct Crowd {
    pub shared: Rc<Shared>,
    tables: Rc<RefCell<Vec<Rc<Table>>>>,
    steady: usize,
    invited: Cell<usize>,
    playing: RefCell<JoinSet<()>>,
}

impl Crowd {
    /// Begins with so many steady tables.
    pub fn new(shared: Shared, steady: usize) -> Self {
        let (tables, invited, playing) = Default::default();
        let crowd = Self { shared: Rc::new(shared), tables, steady, invited, playing };
        crowd.invite(steady, Behaviour::Steady);
        crowd
    }

    /// Adds a few tables that play one match each.
    pub fn invite_odd(&self, behaviour: Behaviour) {
        self.invite((self.steady / STEADY_PER_ODD).max(FEWEST_ODD), behaviour);
    }

    fn invite(&self, count: usize, behaviour: Behaviour) {
        self.invited.update(|invited| invited + count);
        for number in 0..count {
            let (shared, tables) = (self.shared.clone(), self.tables.clone());
            self.playing.borrow_mut().spawn_local(async move {
                sleep(ARRIVAL_GAP * number as u32).await;
                let table =
                    Rc::new(Table::lay(&shared.api, &shared.socket_urls, number, behaviour).await);
                tables.borrow_mut().push(table.clone());
                while table.play(&shared).await
                    && behaviour == Behaviour::Steady
                    && !shared.is_closing.get()
                {}
                table.has_finished.set(true);
            });
        }
    }

    pub fn tables(&self) -> Vec<Rc<Table>> {
        self.tables.borrow().clone()
    }

    /// Waits until all who were invited are playing as their habit is.
    pub async fn await_set(&self) {
        let is_set = || {
            self.tables.borrow().iter().filter(|it| it.is_set.get()).count() == self.invited.get()
        };
        assert!(within_time_out(is_set).await, "some tables got stuck before the fault");
    }

    /// Has the players of that habit step out, and waits until they are away.
    pub async fn step_out(&self) {
        // The checker gives the doubt to a player who leaves this close to a fault, and would then
        // not hold the leavers to their grace.
        sleep(TOLERANCE + 5 * POLL).await;
        let tables =
            self.tables().into_iter().filter(|table| table.behaviour == Behaviour::StepsOut);
        tables.for_each(|table| table.is_set.set(false));
        self.shared.may_step_out.set(true);
        self.await_set().await;
    }

    /// Waits, with no limit, until all who were invited to quit have lost.
    pub async fn await_quitters(&self) {
        let is_done = |table: &&Rc<Table>| !table.behaviour.quits() || table.has_finished.get();
        while self.tables().iter().filter(is_done).count() < self.invited.get() {
            sleep(POLL).await;
        }
    }

    /// Waits until each steady table has had so many more moves acknowledged, or is stuck.
    pub async fn await_moves(&self, more: usize) -> bool {
        let steady = self.tables().into_iter().filter(|table| table.behaviour == Behaviour::Steady);
        let goals: Vec<_> = steady.map(|table| (table.acknowledged.get() + more, table)).collect();
        within_time_out(|| goals.iter().all(|(goal, table)| table.acknowledged.get() >= *goal))
            .await
    }

    /// Waits until so many more matches have started.
    pub async fn await_starts(&self, more: usize) -> bool {
        let goal = self.shared.started.get() + more;
        within_time_out(|| self.shared.started.get() >= goal).await
    }

    /// Waits until every player who began on this presence node is on another, if they are to stay.
    pub async fn await_evacuation(&self, node: usize) -> bool {
        let has_moved = |player: &Player| {
            let state = player.state.borrow();
            player.home != node || state.is_connected && !state.losses.is_empty()
        };
        let is_done = |table: &Rc<Table>| {
            table.players.iter().skip(table.behaviour.is_gone_at_the_end().into()).all(has_moved)
        };
        within_time_out(|| self.tables.borrow().iter().all(is_done)).await
    }

    /// Every socket that was lost since then, but not by its player's own doing.
    pub fn absences_since(&self, since: Instant) -> Vec<Absence> {
        let tables = self.tables.borrow();
        let players =
            tables.iter().flat_map(|it| &it.players[usize::from(it.left.get().is_some())..]);
        let absences = players.flat_map(|player| player.state.borrow().absences.clone());
        absences.filter(|absence| absence.from >= since).collect()
    }

    /// Lets every match end. The script's check finds those that don't.
    pub async fn close(&mut self) {
        self.shared.is_closing.set(true);
        let all_gone = async {
            while let Some(outcome) = self.playing.get_mut().join_next().await {
                outcome.expect("a table's task");
            }
        };
        let _ = timeout(STUCK_AFTER, all_gone).await;
    }
}

async fn within_time_out(holds: impl Fn() -> bool) -> bool {
    let waiting = async {
        while !holds() {
            sleep(POLL).await;
        }
    };
    timeout(STUCK_AFTER, waiting).await.is_ok()
}
