//! One process's way to the store and the bus, with all that can go wrong on it.

use std::future::{pending, ready};
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt};
use picas_cluster::store::{
    Backend, Call, Cell, Head, Shard, Slot, Store, StoreError, Stored, Transport, Write,
};
use picas_protocol::MatchId;
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until};

use crate::audit;
use crate::process::Process;
use crate::world::World;

/// When the Redis backend gives up on an answer.
const TIME_OUT: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce()>;

#[derive(Clone)]
struct Wire {
    world: Rc<World>,
    process: Rc<Process>,
    /// Runs jobs in order, like one connection. Each comes with when it is due, and its work.
    lane: mpsc::UnboundedSender<(Instant, u64, Job)>,
}

pub fn backend(world: &Rc<World>, process: &Rc<Process>) -> Backend {
    let (lane, mut jobs) = mpsc::unbounded_channel::<(Instant, u64, Job)>();
    let (meter, mut owed) = (world.clone(), 0);
    spawn_local(async move {
        while let Some((mut due, work, job)) = jobs.recv().await {
            if let Some(capacity) = meter.capacity.get() {
                meter.work.update(|total| total + work);
                due = due.max(Instant::now() + Duration::from_millis((owed + work) / capacity));
                owed = (owed + work) % capacity;
            }
            if due > Instant::now() {
                sleep_until(due).await;
            }
            job();
        }
    });
    let wire = Rc::new(Wire { world: world.clone(), process: process.clone(), lane });
    Backend { store: wire.clone(), transport: wire }
}

impl Wire {
    fn is_cut(&self) -> bool {
        self.world.outages.get() + self.process.cuts.get() > 0
    }

    fn garbles(&self, one_in: u64) -> bool {
        self.world.static_on_the_line.get() > 0 && self.world.one_in(one_in)
    }

    fn enqueue(&self, work: u64, job: impl FnOnce() + 'static) {
        let due = Instant::now() + self.world.latency.get() + self.world.millis(0..3);
        let _ = self.lane.send((due, work, Box::new(job)));
    }

    fn later(&self, job: impl FnOnce() + 'static) {
        let delay = self.world.millis(5..1500);
        spawn_local(async move {
            sleep(delay).await;
            job();
        });
    }

    /// The call may be refused, or be carried out, even late, with its answer lost.
    fn call<T: 'static>(
        &self,
        run: impl FnOnce(&World) -> Result<T, StoreError> + 'static,
    ) -> Call<T> {
        if !self.process.is_alive() {
            return Box::pin(pending());
        }
        let (answer, answered) = oneshot::channel();
        let (wire, failed_after) =
            (self.clone(), if self.world.one_in(4) { TIME_OUT } else { Duration::ZERO });
        self.enqueue(1, move || match () {
            () if wire.is_cut() => {}
            () if wire.garbles(40) => drop(run(&wire.world)),
            () if wire.garbles(80) => wire.clone().later(move || drop(run(&wire.world))),
            () => drop(answer.send(run(&wire.world))),
        });
        Box::pin(async move {
            match answered.await {
                Ok(result) => result,
                Err(_) => {
                    sleep(failed_after)
                        .map(|()| Err(StoreError::Unavailable("no answer".into())))
                        .await
                }
            }
        })
    }
}

/// The in-memory store has run each call by the time it returns.
pub fn at_once<T>(
    world: &World,
    call: impl FnOnce(&dyn Store) -> Call<T>,
) -> Result<T, StoreError> {
    call(&*world.backend.borrow().store).now_or_never().expect("the store is synchronous")
}

impl Store for Wire {
    fn check(&self) -> Call<()> {
        self.call(|_| Ok(()))
    }

    fn get(&self, slot: Slot, cells: Vec<Cell>) -> Call<Vec<Option<String>>> {
        self.call(move |world| at_once(world, |store| store.get(slot, cells)))
    }

    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>> {
        self.call(move |world| at_once(world, |store| store.scan(slot, table)))
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        self.call(move |world| at_once(world, |store| store.write(slot, write)))
    }

    fn append(
        &self,
        shard: Shard,
        log: MatchId,
        mut after: Option<Head>,
        entry: Stored,
    ) -> Call<bool> {
        if self.process.is_alive() && self.process.is_poisoned.take() {
            std::panic::resume_unwind(Box::new("poisoned"));
        }
        let name = self.process.name.clone();
        self.call(move |world| {
            let before = at_once(world, |store| store.read(shard, log))?;
            let is_repeat = before.iter().any(|stored| stored.id == entry.id);
            if world.options.without_fence && !is_repeat {
                after =
                    before.last().map(|last| Head { index: before.len() as u64 - 1, id: last.id });
            }
            let is_stored = at_once(world, |store| store.append(shard, log, after, entry.clone()))?;
            if is_stored && !is_repeat {
                world.trace(format_args!("{name} stores {log} {}", entry.body));
                audit::stored(world, shard, log, &entry);
            }
            Ok(is_stored)
        })
    }

    fn read(&self, shard: Shard, log: MatchId) -> Call<Vec<Stored>> {
        self.call(move |world| at_once(world, |store| store.read(shard, log)))
    }

    fn ends(&self, shard: Shard, log: MatchId) -> Call<Option<(Stored, Stored)>> {
        self.call(move |world| at_once(world, |store| store.ends(shard, log)))
    }
}

impl Transport for Wire {
    fn publish(&self, inbox: &str, batch: Bytes) {
        if !self.process.is_alive() {
            return;
        }
        let (wire, inbox) = (self.clone(), inbox.to_owned());
        let messages = batch.iter().filter(|&&byte| byte == b'\n').count();
        self.enqueue(messages as u64, move || {
            let world = wire.world.clone();
            let deliver = move || world.backend.borrow().transport.publish(&inbox, batch);
            match () {
                () if wire.is_cut() || wire.garbles(12) => {}
                () if wire.garbles(12) => wire.later(deliver),
                () if wire.garbles(12) => {
                    wire.later(deliver.clone());
                    deliver();
                }
                () => deliver(),
            }
        });
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        let (wire, inbox) = (self.clone(), inbox.to_owned());
        self.call(move |world| {
            let stream = world
                .backend
                .borrow()
                .transport
                .subscribe(&inbox)
                .now_or_never()
                .expect("channels")?;
            Ok(stream
                .filter(move |_| ready(!wire.is_cut() && wire.process.deafness.get() == 0))
                .boxed_local())
        })
    }
}
