//! Many tables, each of which replaces its match when it ends.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use picas_client::Api;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::deployment::Deployment;
use crate::journal::Absence;
use crate::player::Player;
use crate::span::Stalls;
use crate::table::{Habit, Table};

/// Whoever has got nowhere in this long is stuck. It is less than the minute for which a player
/// can be excused, so an excuse that nobody has earned shows.
const STUCK_AFTER: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(20);

/// Tables arrive one by one, so that they don't move in step.
const ARRIVAL_GAP: Duration = Duration::from_millis(2);

/// What all tables share.
pub struct Hall {
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub think: Duration,
    /// How many guesses the winner makes.
    pub rounds: RangeInclusive<usize>,
    /// Nobody cracks a secret meanwhile.
    pub is_holding: Cell<bool>,
    /// Everyone cracks the secret at their next turn, and goes home.
    pub is_closing: Cell<bool>,
    pub started: Cell<usize>,
    pub stalls: Stalls,
}

impl Hall {
    pub fn new(picas: &Deployment, think: Duration, rounds: RangeInclusive<usize>) -> Self {
        let (is_holding, is_closing, started, stalls) = Default::default();
        let (api, socket_urls) = (picas.api(), picas.socket_urls());
        Self { api, socket_urls, think, rounds, is_holding, is_closing, started, stalls }
    }
}

pub struct Crowd {
    pub hall: Rc<Hall>,
    tables: Rc<RefCell<Vec<Rc<Table>>>>,
    invited: usize,
    playing: JoinSet<()>,
    _watching: JoinSet<()>,
}

impl Crowd {
    pub fn new(hall: Hall) -> Self {
        let (hall, mut watching) = (Rc::new(hall), JoinSet::new());
        let watched = hall.clone();
        watching.spawn_local(async move { watched.stalls.keep_watching().await });
        Self {
            hall,
            tables: Rc::default(),
            invited: 0,
            playing: JoinSet::new(),
            _watching: watching,
        }
    }

    pub fn invite(&mut self, count: usize, habit: Habit) {
        self.invited += count;
        for number in 0..count {
            let (hall, tables) = (self.hall.clone(), self.tables.clone());
            self.playing.spawn_local(async move {
                sleep(ARRIVAL_GAP * number as u32).await;
                let table = Rc::new(Table::lay(&hall, number, habit).await);
                tables.borrow_mut().push(table.clone());
                while table.play(&hall).await && habit == Habit::Steady && !hall.is_closing.get() {}
            });
        }
    }

    pub fn tables(&self) -> Vec<Rc<Table>> {
        self.tables.borrow().clone()
    }

    /// Waits until all who were invited are playing as their habit is.
    pub async fn await_set(&self) {
        let is_set =
            || self.tables.borrow().iter().filter(|it| it.is_set.get()).count() == self.invited;
        assert!(patiently(is_set).await, "some tables got stuck before the fault");
    }

    /// Waits until each steady table has had so many more moves acknowledged, or is stuck.
    pub async fn await_moves(&self, more: usize) -> bool {
        let steady = self.tables().into_iter().filter(|table| table.habit == Habit::Steady);
        let goals: Vec<_> = steady.map(|table| (table.acknowledged.get() + more, table)).collect();
        patiently(|| goals.iter().all(|(goal, table)| table.acknowledged.get() >= *goal)).await
    }

    /// Waits until so many more matches have started.
    pub async fn await_starts(&self, more: usize) -> bool {
        let goal = self.hall.started.get() + more;
        patiently(|| self.hall.started.get() >= goal).await
    }

    /// Waits until every player who began on this presence node is on another, but for leavers.
    pub async fn await_exodus(&self, node: usize) -> bool {
        let has_moved = |player: &Player| {
            let journal = player.journal.borrow();
            player.home != node || journal.is_connected() && !journal.losses.is_empty()
        };
        let is_done = |table: &Rc<Table>| {
            table.players.iter().skip((table.habit == Habit::Leaves).into()).all(has_moved)
        };
        patiently(|| self.tables.borrow().iter().all(is_done)).await
    }

    /// Every socket that was lost since then, but not by its player's own doing.
    pub fn absences_since(&self, since: Instant) -> Vec<Absence> {
        let tables = self.tables.borrow();
        let players =
            tables.iter().flat_map(|it| &it.players[usize::from(it.left.get().is_some())..]);
        let absences = players.flat_map(|player| player.journal.borrow().absences.clone());
        absences.filter(|absence| absence.from >= since).collect()
    }

    /// Lets every match end. The audit finds those that don't.
    pub async fn close(&mut self) {
        self.hall.is_closing.set(true);
        let all_gone = async {
            while let Some(outcome) = self.playing.join_next().await {
                outcome.expect("a table's task");
            }
        };
        let _ = timeout(STUCK_AFTER, all_gone).await;
    }
}

async fn patiently(holds: impl Fn() -> bool) -> bool {
    let waiting = async {
        while !holds() {
            sleep(POLL).await;
        }
    };
    timeout(STUCK_AFTER, waiting).await.is_ok()
}
