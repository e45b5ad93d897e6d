//! Routes each job to the pipeline of the primary that serves its hash slot, and follows
//! redirections.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use crate::Error::{self, Unavailable};
use crate::address::Node;
use crate::dialer::Dialer;
use crate::job::{Job, Queue};
use crate::pipeline::Pipeline;
use crate::refresher;
use crate::rejection::Rejection;
use crate::slots::SlotMap;
use crate::task::Task;

/// How many redirections a job follows without a pause. One `MOVED` and one `ASK` are enough to
/// reach any key, so needing more means that the nodes do not yet agree.
pub const REDIRECTIONS: u8 = 3;

/// The pause before retrying a job whose slot is being migrated. Migrating a small slot takes about
/// this long.
const MIGRATION_PAUSE: Duration = Duration::from_millis(10);

/// The slot map, or the reason why there is none. It is `None` until the refresher first reports.
/// Once a map is known, a later error does not replace it.
pub type KnownTopology = Option<Result<SlotMap, Error>>;

/// Owns the slot map and the pipelines, and decides where each job goes. Its background tasks hold
/// only weak references to it, and are aborted when it is dropped.
pub struct Router {
    pub dialer: Rc<Dialer>,
    replicas: u32,
    map: watch::Sender<KnownTopology>,
    version: Cell<u64>,
    pipelines: RefCell<Vec<Pipeline>>,
    /// Jobs that were submitted before the topology was known. They are routed when the refresher
    /// first reports.
    unrouted: RefCell<Queue>,
    refresh_requests: Rc<Notify>,
    refresher: OnceCell<Task>,
}

/// A job that Redis answered with an error reply.
pub struct RejectedJob {
    pub job: Job,
    pub rejection: Rejection,
    /// The error that the caller gets if the job is not retried.
    pub error: Error,
}

impl Router {
    pub fn new(dialer: Dialer, replicas: u32) -> Rc<Self> {
        Rc::new(Self {
            dialer: Rc::new(dialer),
            replicas,
            map: watch::Sender::new(None),
            version: Cell::new(0),
            pipelines: RefCell::default(),
            unrouted: RefCell::default(),
            refresh_requests: Rc::default(),
            refresher: OnceCell::new(),
        })
    }

    pub fn send(self: &Rc<Self>, job: Job) {
        match &*self.map.borrow() {
            Some(Ok(map)) => match map.primary(job.hash_slot) {
                Some(primary) => self.send_to(primary, job),
                None => job.fail(&no_primary()),
            },
            Some(Err(error)) => job.fail(error),
            None => {
                self.start_refresher();
                self.unrouted.borrow_mut().push(job);
            }
        }
    }

    fn send_to(self: &Rc<Self>, node: &Node, job: Job) {
        let durable = job.durable && self.replicas > 0;
        let mut pipelines = self.pipelines.borrow_mut();
        match pipelines
            .iter()
            .find(|pipeline| pipeline.is_durable() == durable && pipeline.node() == node)
        {
            Some(pipeline) => pipeline.push(job),
            None => {
                let pipeline =
                    Pipeline::open(self, node.clone(), if durable { self.replicas } else { 0 });
                pipeline.push(job);
                pipelines.push(pipeline);
            }
        }
    }

    fn start_refresher(self: &Rc<Self>) {
        self.refresher.get_or_init(|| {
            Task::spawn(refresher::run(
                Rc::downgrade(self),
                self.dialer.clone(),
                self.refresh_requests.clone(),
            ))
        });
    }

    pub fn watch(self: &Rc<Self>) -> watch::Receiver<KnownTopology> {
        self.start_refresher();
        self.map.subscribe()
    }

    /// Returns the current slot map, waiting for the refresher's first report if necessary.
    pub async fn map(self: &Rc<Self>) -> Result<SlotMap, Error> {
        let map = self.watch().wait_for(Option::is_some).await.map(|found| found.clone());
        map.ok().flatten().ok_or_else(no_primary)?
    }

    /// A number that hashes to one of this server's slots, if it has any.
    pub fn tag_for(&self, node: &Node) -> Option<u32> {
        self.map.borrow().as_ref()?.as_ref().ok()?.tag_for(node)
    }

    /// A counter that increases whenever the slot map changes.
    pub fn version(&self) -> u64 {
        self.version.get()
    }

    /// Asks the refresher to poll the topology sooner than it otherwise would.
    pub fn request_refresh(&self) {
        self.refresh_requests.notify_one();
    }

    pub fn is_down(&self, node: &Node) -> bool {
        self.pipelines.borrow().iter().any(|pipeline| pipeline.node() == node && pipeline.is_down())
    }

    /// Applies the result of the refresher's latest poll.
    pub fn update_topology(self: &Rc<Self>, found: Result<SlotMap, Error>) {
        let changed = self.map.send_if_modified(|known| match (&*known, found) {
            (Some(Ok(_)), Err(_)) => false,
            (_, found) if known.as_ref() == Some(&found) => false,
            (_, found) => {
                *known = Some(found);
                true
            }
        });
        if changed {
            self.version.set(self.version.get() + 1);
            self.reroute(Vec::new());
            // Close pipelines to former primaries even if a batch is in flight. A write that such a
            // server acknowledges may be lost, so it must not be reported as stored.
            self.close_former_primaries(|_| true);
        }
        // An `ASK` may have opened a pipeline to a node that never became a primary.
        self.close_former_primaries(Pipeline::is_idle);
    }

    /// Applies a `MOVED` redirection: `primary` now serves `hash_slot`.
    pub fn relocate(self: &Rc<Self>, hash_slot: u16, primary: Node) {
        if self.assign(hash_slot, primary) {
            self.reroute(Vec::new());
        }
    }

    /// Retries or fails the jobs that Redis rejected. `same_map` is true if the slot map has not
    /// changed since these jobs were sent.
    pub fn redirect(self: &Rc<Self>, rejected: Vec<RejectedJob>, same_map: bool) {
        let (mut again, mut later) = (Vec::new(), Vec::new());
        let (now, version) = (Instant::now(), self.version());
        for RejectedJob { mut job, rejection, error } in rejected {
            job.redirections = job.redirections.saturating_add(1);
            let retry_now = job.redirections <= REDIRECTIONS;
            if let Rejection::Moved(primary) = &rejection {
                self.assign(job.hash_slot, primary.clone());
            }
            match rejection {
                Rejection::Demoted | Rejection::Other => {
                    self.request_refresh();
                    job.fail(&error);
                }
                _ if now + MIGRATION_PAUSE >= job.deadline => job.fail(&error),
                Rejection::Moved(_) | Rejection::NoScript if retry_now && same_map => {
                    again.push(job)
                }
                // A later publish may already have reached the new primary. Pub/sub may lose
                // messages but must not reorder them, so drop this one.
                _ if job.is_publish() => job.fail(&error),
                Rejection::Moved(_) | Rejection::NoScript if retry_now => again.push(job),
                Rejection::Ask(node) if retry_now => {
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
        if !again.is_empty() || self.version() != version {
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
            self.version.set(self.version.get() + 1);
            self.request_refresh();
        }
        changed
    }

    /// Routes the jobs in `first`, and then every unsent job, according to the current map. Their
    /// order is kept.
    fn reroute(self: &Rc<Self>, first: Vec<Job>) {
        let mut jobs = first;
        jobs.extend(self.unrouted.borrow_mut().take_all());
        let mut asking = Vec::new();
        for pipeline in self.pipelines.borrow().iter() {
            for job in pipeline.take_unsent() {
                if job.asking {
                    asking.push((pipeline.node().clone(), job))
                } else {
                    jobs.push(job)
                }
            }
        }
        asking.into_iter().for_each(|(node, job)| self.send_to(&node, job));
        jobs.into_iter().for_each(|job| self.send(job));
    }

    /// Closes each pipeline whose node is no longer a primary, provided that `should_close` returns
    /// true for it.
    fn close_former_primaries(&self, should_close: impl Fn(&Pipeline) -> bool) {
        if let Some(Ok(map)) = &*self.map.borrow() {
            let in_map =
                |pipeline: &Pipeline| map.primaries().any(|primary| primary == pipeline.node());
            self.pipelines
                .borrow_mut()
                .retain(|pipeline| in_map(pipeline) || !should_close(pipeline));
        }
    }
}

pub fn no_primary() -> Error {
    Unavailable("some slots of the Redis Cluster have no primary".into())
}
