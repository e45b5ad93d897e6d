use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::store::Backend;
use picas_cluster::{Role, embedded};
use picas_runtime::token::Tokens;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::time::Instant;

use crate::Options;
use crate::audit::Ledger;
use crate::process::Process;

/// Few, so that each run has several matches in a shard.
pub const SHARDS: u16 = 8;

/// Shorter than most faults, so that one which isn't made good is fatal.
pub const GRACE: Duration = Duration::from_millis(2500);

pub struct World {
    pub options: Options,
    /// One seed in eight has no faults, and checks that players are charged in full.
    pub is_faultless: bool,
    pub is_calm: Cell<bool>,
    pub backend: RefCell<Backend>,
    pub processes: RefCell<Vec<Rc<Process>>>,
    pub tokens: Tokens,
    pub ledger: RefCell<Ledger>,
    /// How many faults now keep everyone from the store, or garble the network.
    pub outages: Cell<u32>,
    pub static_on_the_line: Cell<u32>,
    /// How many store calls and bus messages each process gets through in a millisecond, if that is
    /// limited, and how many there have been since.
    pub capacity: Cell<Option<u64>>,
    pub work: Cell<u64>,
    /// Added to the way to the store and the bus.
    pub latency: Cell<Duration>,
    pub began: Instant,
    rng: RefCell<StdRng>,
}

impl World {
    pub fn new(seed: u64, options: Options) -> Rc<Self> {
        let world = Rc::new(Self {
            options,
            is_faultless: seed.is_multiple_of(8),
            is_calm: Cell::new(false),
            backend: RefCell::new(embedded::in_memory()),
            processes: RefCell::default(),
            tokens: "a key that only the simulation uses".parse().expect("a long key"),
            ledger: RefCell::default(),
            outages: Cell::new(0),
            static_on_the_line: Cell::new(0),
            capacity: Cell::new(None),
            work: Cell::new(0),
            latency: Cell::default(),
            began: Instant::now(),
            rng: RefCell::new(StdRng::seed_from_u64(seed)),
        });
        for role in Role::ALL {
            for _ in 0..world.draw(1..3) {
                Process::start(&world, role);
            }
        }
        world
    }

    pub fn draw(&self, range: Range<u64>) -> u64 {
        self.rng.borrow_mut().random_range(range)
    }

    pub fn millis(&self, range: Range<u64>) -> Duration {
        Duration::from_millis(self.draw(range))
    }

    pub fn one_in(&self, count: u64) -> bool {
        self.draw(0..count) == 0
    }

    pub fn fork_rng(&self) -> StdRng {
        self.rng.borrow_mut().fork()
    }

    pub fn pick(&self, is_wanted: impl Fn(&Process) -> bool) -> Option<Rc<Process>> {
        let processes = self.processes.borrow();
        let wanted: Vec<_> = processes.iter().filter(|it| it.is_alive() && is_wanted(it)).collect();
        wanted.get(self.draw(0..wanted.len().max(1) as u64) as usize).map(|&it| it.clone())
    }

    pub fn trace(&self, line: impl Display) {
        if self.options.trace {
            println!("{:>7} {line}", self.began.elapsed().as_millis());
        }
    }

    pub fn violate(&self, what: String) {
        self.trace(format_args!("VIOLATION {what}"));
        self.ledger.borrow_mut().violations.push(what);
    }
}
