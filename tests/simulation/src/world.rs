//! The state of one run: its processes, store, faults and source of randomness.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_runtime::token::Tokens;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use crate::Defect;
use crate::conditions::{self, FaultLog};
use crate::network::Subscriber;
use crate::process::Process;
use crate::recorder::Recorder;
use crate::store::MemoryStore;
use crate::traffic::Traffic;

#[derive(Clone, Copy)]
pub struct Options {
    /// Prints every fault, frame, entry and bus message.
    pub trace: bool,
    pub defect: Option<Defect>,
    /// How many nodes each role has. Without it, each draws three to eight.
    pub nodes: Option<u64>,
    /// A random run has more players and twice the faults, so that faults meet in a match more often.
    pub is_dense: bool,
    /// The players of a random run are in a tournament.
    pub has_tournament: bool,
    pub grace: Duration,
    pub is_faultless: bool,
    pub shards: u16,
    /// Whether every log is kept for the checker as it is stored.
    pub records_logs: bool,
}

impl Default for Options {
    fn default() -> Self {
        // The grace period is shorter than most faults, so a player loses if a fault's time is not
        // given back.
        let grace = Duration::from_millis(2500);
        Self {
            trace: false,
            defect: None,
            nodes: None,
            is_dense: false,
            has_tournament: false,
            grace,
            is_faultless: false,
            // There are few shards, so that each run has several matches in one shard.
            shards: 8,
            records_logs: true,
        }
    }
}

pub struct World {
    pub(crate) options: Options,
    /// No more matches are to be started.
    pub(crate) is_winding_down: Cell<bool>,
    pub(crate) store: RefCell<MemoryStore>,
    pub(crate) subscribers: RefCell<BTreeMap<String, Subscriber>>,
    pub(crate) processes: RefCell<Vec<Rc<Process>>>,
    pub(crate) tokens: Tokens,
    pub(crate) recorder: RefCell<Recorder>,
    pub(crate) faults: RefCell<FaultLog>,
    pub(crate) traffic: RefCell<Traffic>,
    /// How many faults now keep everyone from the store, or make the network lose and reorder.
    pub(crate) outages: Cell<u32>,
    pub(crate) lossiness: Cell<u32>,
    /// How many store calls and bus messages each process gets through in a millisecond, if that is
    /// limited, and how many there have been since.
    pub(crate) capacity: Cell<Option<u64>>,
    pub(crate) work: Cell<u64>,
    /// This delay is added to every store call and bus message.
    pub(crate) latency: Cell<Duration>,
    /// This delay is added to the answer to each append and check.
    pub(crate) replica_delay: Cell<Duration>,
    pub began: Instant,
    rng: RefCell<StdRng>,
}

impl World {
    pub(crate) fn new(seed: u64, options: Options) -> Rc<Self> {
        let world = Rc::new(Self {
            options,
            is_winding_down: Cell::new(false),
            store: RefCell::default(),
            subscribers: RefCell::default(),
            processes: RefCell::default(),
            tokens: "a key that only the simulation uses".parse().expect("a long key"),
            recorder: RefCell::new(Recorder::new(Instant::now())),
            faults: RefCell::default(),
            traffic: RefCell::default(),
            outages: Cell::new(0),
            lossiness: Cell::new(0),
            capacity: Cell::new(None),
            work: Cell::new(0),
            latency: Cell::default(),
            replica_delay: Cell::default(),
            began: Instant::now(),
            rng: RefCell::new(StdRng::seed_from_u64(seed)),
        });
        for role in Role::ALL {
            // Smaller clusters are drawn more often, since a fault in one touches more of its matches.
            for _ in 0..options.nodes.unwrap_or_else(|| world.draw(3..9).min(world.draw(3..9))) {
                Process::start(&world, role);
            }
        }
        spawn_local(conditions::watch_roles(world.clone()));
        world
    }

    pub(crate) async fn stop(&self) {
        self.processes.take().iter().for_each(|process| process.kill());
        self.subscribers.take();
        sleep(Duration::from_secs(1)).await;
    }

    pub(crate) fn draw(&self, range: Range<u64>) -> u64 {
        self.rng.borrow_mut().random_range(range)
    }

    pub(crate) fn millis(&self, range: Range<u64>) -> Duration {
        Duration::from_millis(self.draw(range))
    }

    pub(crate) fn one_in(&self, count: u64) -> bool {
        self.draw(0..count) == 0
    }

    pub(crate) fn fork_rng(&self) -> StdRng {
        self.rng.borrow_mut().fork()
    }

    /// The live processes of a role, oldest first.
    pub fn alive(&self, role: Role) -> Vec<Rc<Process>> {
        let processes = self.processes.borrow();
        processes
            .iter()
            .filter(|process| process.role == role && process.is_alive())
            .cloned()
            .collect()
    }

    pub(crate) fn pick<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<_> = choices.into_iter().collect();
        (!choices.is_empty())
            .then(|| choices.swap_remove(self.draw(0..choices.len() as u64) as usize))
    }

    pub(crate) fn trace(&self, line: impl Display) {
        if self.options.trace {
            println!("{:>7} {line}", self.began.elapsed().as_millis());
        }
    }

    pub(crate) fn add_violation(&self, what: String) {
        self.trace(format_args!("VIOLATION {what}"));
        self.recorder.borrow_mut().violations.push(what);
    }
}
