//! Puts each job on a lane to the primary of its slot.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use super::address::Node;
use super::connection::Dialer;
use super::job::{Job, Queue};
use super::lane::Lane;
use super::refusal::Refusal;
use super::scout;
use super::slots::SlotMap;
use super::task::Task;
use crate::store::StoreError::{self, Unavailable};

/// A `MOVED` and then an `ASK` lead to any key. More mean that the nodes don't agree yet.
pub const REDIRECTIONS: u8 = 3;

/// About what it takes to move a slot of ours.
const MIGRATION_PAUSE: Duration = Duration::from_millis(10);

/// `None` until the scout first reports. Once there is a map, no error replaces it.
pub type Whereabouts = Option<Result<SlotMap, StoreError>>;

/// Its tasks hold it weakly, and end when it is dropped.
pub struct Router {
    pub dialer: Rc<Dialer>,
    replicas: u32,
    map: watch::Sender<Whereabouts>,
    edition: Cell<u64>,
    lanes: RefCell<Vec<Lane>>,
    /// Jobs from before the scout's first report.
    early: RefCell<Queue>,
    doubts: Rc<Notify>,
    scout: OnceCell<Task>,
}

/// A job that Redis did not run.
pub struct Bounced {
    pub job: Job,
    pub refusal: Refusal,
    /// What to tell the caller if the job goes no further.
    pub error: StoreError,
}

impl Router {
    pub fn new(dialer: Dialer, replicas: u32) -> Rc<Self> {
        Rc::new(Self {
            dialer: Rc::new(dialer),
            replicas,
            map: watch::Sender::new(None),
            edition: Cell::new(0),
            lanes: RefCell::default(),
            early: RefCell::default(),
            doubts: Rc::default(),
            scout: OnceCell::new(),
        })
    }

    pub fn send(self: &Rc<Self>, job: Job) {
        match &*self.map.borrow() {
            Some(Ok(map)) => match map.primary(job.hash_slot) {
                Some(primary) => self.send_to(primary, job),
                None => job.fail(&unserved()),
            },
            Some(Err(error)) => job.fail(error),
            None => {
                self.start_scout();
                self.early.borrow_mut().push(job);
            }
        }
    }

    fn send_to(self: &Rc<Self>, node: &Node, job: Job) {
        let durable = job.durable && self.replicas > 0;
        let mut lanes = self.lanes.borrow_mut();
        match lanes.iter().find(|lane| lane.is_durable() == durable && lane.node() == node) {
            Some(lane) => lane.push(job),
            None => {
                let lane = Lane::open(self, node.clone(), if durable { self.replicas } else { 0 });
                lane.push(job);
                lanes.push(lane);
            }
        }
    }

    fn start_scout(self: &Rc<Self>) {
        self.scout.get_or_init(|| {
            Task::spawn(scout::run(Rc::downgrade(self), self.dialer.clone(), self.doubts.clone()))
        });
    }

    pub fn watch(self: &Rc<Self>) -> watch::Receiver<Whereabouts> {
        self.start_scout();
        self.map.subscribe()
    }

    /// The present map. Only a call before the scout's first report has to wait.
    pub async fn map(self: &Rc<Self>) -> Result<SlotMap, StoreError> {
        let map = self.watch().wait_for(Option::is_some).await.map(|found| found.clone());
        map.ok().flatten().ok_or_else(unserved)?
    }

    /// Grows with each change of the map.
    pub fn edition(&self) -> u64 {
        self.edition.get()
    }

    /// Has the scout look again soon.
    pub fn doubt(&self) {
        self.doubts.notify_one();
    }

    pub fn is_down(&self, node: &Node) -> bool {
        self.lanes.borrow().iter().any(|lane| lane.node() == node && lane.is_down())
    }

    /// Takes in what the scout found.
    pub fn report(self: &Rc<Self>, found: Result<SlotMap, StoreError>) {
        let changed = self.map.send_if_modified(|known| match (&*known, found) {
            (Some(Ok(_)), Err(_)) => false,
            (_, found) if known.as_ref() == Some(&found) => false,
            (_, found) => {
                *known = Some(found);
                true
            }
        });
        if changed {
            self.edition.set(self.edition.get() + 1);
            self.reroute(Vec::new());
            // Whatever a deposed primary still answers must not pass for stored.
            self.close_strays(|_| true);
        }
        // An `ASK` may have opened a lane to a node that never became a primary.
        self.close_strays(Lane::is_idle);
    }

    /// Takes in what a `MOVED` said.
    pub fn relocate(self: &Rc<Self>, hash_slot: u16, primary: Node) {
        if self.assign(hash_slot, primary) {
            self.reroute(Vec::new());
        }
    }

    /// Sends on what Redis sent back. `same_map`: the map is as it was when these jobs were sent.
    pub fn redirect(self: &Rc<Self>, bounced: Vec<Bounced>, same_map: bool) {
        let (mut again, mut later) = (Vec::new(), Vec::new());
        let (now, edition) = (Instant::now(), self.edition());
        for Bounced { mut job, refusal, error } in bounced {
            job.redirections = job.redirections.saturating_add(1);
            let promptly = job.redirections <= REDIRECTIONS;
            if let Refusal::Moved(primary) = &refusal {
                self.assign(job.hash_slot, primary.clone());
            }
            match refusal {
                Refusal::Demoted | Refusal::Other => {
                    self.doubt();
                    job.fail(&error);
                }
                _ if now + MIGRATION_PAUSE >= job.deadline => job.fail(&error),
                Refusal::Moved(_) | Refusal::NoScript if promptly && same_map => again.push(job),
                // A later publish may have overtaken it, and losing one is better than that.
                _ if job.is_publish() => job.fail(&error),
                Refusal::Moved(_) | Refusal::NoScript if promptly => again.push(job),
                Refusal::Ask(node) if promptly => {
                    job.asking = true;
                    self.send_to(&node, job);
                }
                _ => later.push(job),
            }
        }
        if !later.is_empty() {
            let router = Rc::downgrade(self);
            spawn_local(async move {
                sleep(MIGRATION_PAUSE).await;
                let Some(router) = router.upgrade() else { return };
                for mut job in later {
                    job.redirections = 0;
                    router.send(job);
                }
            });
        }
        if !again.is_empty() || self.edition() != edition {
            self.reroute(again);
        }
    }

    fn assign(&self, hash_slot: u16, primary: Node) -> bool {
        let changed = self.map.send_if_modified(|known| match known {
            Some(Ok(map)) if map.primary(hash_slot) != Some(&primary) => {
                map.assign(hash_slot, primary);
                true
            }
            _ => false,
        });
        if changed {
            self.edition.set(self.edition.get() + 1);
            self.doubt();
        }
        changed
    }

    /// Routes `first`, and then all unsent jobs, by the present map, keeping their order.
    fn reroute(self: &Rc<Self>, first: Vec<Job>) {
        let mut jobs = first;
        jobs.extend(self.early.borrow_mut().take_all());
        let mut asking = Vec::new();
        for lane in self.lanes.borrow().iter() {
            for job in lane.take_unsent() {
                if job.asking { asking.push((lane.node().clone(), job)) } else { jobs.push(job) }
            }
        }
        asking.into_iter().for_each(|(node, job)| self.send_to(&node, job));
        jobs.into_iter().for_each(|job| self.send(job));
    }

    /// Closes those lanes to nodes that are not in the map for which `due` holds.
    fn close_strays(&self, due: impl Fn(&Lane) -> bool) {
        if let Some(Ok(map)) = &*self.map.borrow() {
            let in_map = |lane: &Lane| map.primaries().any(|primary| primary == lane.node());
            self.lanes.borrow_mut().retain(|lane| in_map(lane) || !due(lane));
        }
    }
}

pub fn unserved() -> StoreError {
    Unavailable("some slots of the Redis Cluster have no primary".into())
}
