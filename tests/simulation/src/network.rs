//! The simulated network between one process and the store and bus, with its faults.

use std::future::pending;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use picas_protocol::MatchId;
use picas_store::{
    Backend, Call, Head, Key, Shard, Slot, Store, StoreError, StoredEntry, Transport, Write,
};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until};

use crate::process::Process;
use crate::traffic::{entry_bytes, key_bytes, write_bytes};
use crate::world::World;
use crate::{Defect, recorder};

/// The real Redis backend gives up on an answer after this long.
const TIME_OUT: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce()>;

/// Runs jobs in order, like one direction of a connection. Each job comes with the time at which it
/// is due, and the number of calls or messages that it counts as.
type Queue = mpsc::UnboundedSender<(Instant, u64, Job)>;

pub struct Subscriber {
    link: Rc<Link>,
    batches: mpsc::UnboundedSender<Bytes>,
}

struct Link {
    world: Rc<World>,
    process: Rc<Process>,
    outbound: Queue,
    inbound: Queue,
    /// When the last thing in `inbound` is due.
    inbound_until: std::cell::Cell<Instant>,
}

struct SimulatedBackend(Rc<Link>);

pub fn backend(world: &Rc<World>, process: &Rc<Process>) -> Backend {
    let (outbound, inbound, inbound_until) = (queue(world), queue(world), world.began.into());
    let link =
        Link { world: world.clone(), process: process.clone(), outbound, inbound, inbound_until };
    let simulated = Rc::new(SimulatedBackend(Rc::new(link)));
    Backend { store: simulated.clone(), transport: simulated }
}

fn queue(world: &Rc<World>) -> Queue {
    let (queue, mut jobs) = mpsc::unbounded_channel::<(Instant, u64, Job)>();
    let (world, mut owed) = (world.clone(), 0);
    spawn_local(async move {
        while let Some((mut due, work, job)) = jobs.recv().await {
            if let Some(capacity) = world.capacity.get() {
                world.work.update(|total| total + work);
                due = due.max(Instant::now() + Duration::from_millis((owed + work) / capacity));
                owed = (owed + work) % capacity;
            }
            if due > Instant::now() {
                sleep_until(due).await;
            }
            job();
        }
    });
    queue
}

impl Link {
    fn is_cut(&self) -> bool {
        self.world.outages.get() + self.process.cuts.get() > 0
    }

    fn fails_one_in(&self, one_in: u64) -> bool {
        self.world.lossiness.get() > 0 && self.world.one_in(one_in)
    }

    fn send(&self, work: u64, job: impl FnOnce() + 'static) {
        let due = Instant::now() + self.world.latency.get() + self.world.millis(0..3);
        let _ = self.outbound.send((due, work, Box::new(job)));
    }

    /// Delivers something from the store to the process, after the process's current lag.
    fn deliver(&self, job: impl FnOnce() + 'static) {
        let (now, lag) = (Instant::now(), self.process.lag.get());
        if lag.is_zero() && self.inbound_until.get() < now {
            return job();
        }
        self.inbound_until.update(|until| until.max(now + lag));
        let _ = self.inbound.send((now + lag, 0, Box::new(job)));
    }

    fn later(&self, job: impl FnOnce() + 'static) {
        let delay = self.process.call_delay.get().unwrap_or_else(|| self.world.millis(5..1500));
        spawn_local(async move {
            sleep(delay).await;
            job();
        });
    }

    fn after_replicas<T: 'static>(&self, call: Call<T>) -> Call<T> {
        let delay = self.world.replica_delay.get();
        if delay.is_zero() {
            return call;
        }
        Box::pin(async move {
            let answer = call.await;
            sleep(delay).await;
            answer
        })
    }

    /// Makes a store call whose `run` also returns how many bytes it moved.
    fn counted_call<T: 'static>(
        self: &Rc<Self>,
        slot: Slot,
        run: impl FnOnce(&World) -> (usize, T) + 'static,
    ) -> Call<T> {
        let process = self.process.number;
        self.call(move |world| {
            let (bytes, answer) = run(world);
            world.traffic.borrow_mut().count_call(process, slot, bytes);
            answer
        })
    }

    /// Makes a store call. It may be refused, or it may be carried out, even late, and have its
    /// answer lost.
    fn call<T: 'static>(self: &Rc<Self>, run: impl FnOnce(&World) -> T + 'static) -> Call<T> {
        if !self.process.is_alive() {
            return Box::pin(pending());
        }
        let ((answer, answered), link) = (oneshot::channel(), self.clone());
        let is_timed_out = self.process.lag.get() >= TIME_OUT;
        let failed_after =
            if is_timed_out || self.world.one_in(4) { TIME_OUT } else { Duration::ZERO };
        self.send(1, move || match () {
            () if link.is_cut() => {}
            () if is_timed_out || link.fails_one_in(40) => drop(run(&link.world)),
            () if link.process.call_delay.get().is_some() || link.fails_one_in(80) => {
                link.clone().later(move || drop(run(&link.world)))
            }
            () => {
                let result = run(&link.world);
                link.deliver(move || drop(answer.send(result)));
            }
        });
        Box::pin(async move {
            match answered.await {
                Ok(result) => Ok(result),
                Err(_) => {
                    sleep(failed_after).await;
                    Err(StoreError::Unavailable("no answer".into()))
                }
            }
        })
    }
}

impl Store for SimulatedBackend {
    fn check(&self) -> Call<()> {
        if self.0.world.options.defect == Some(Defect::EndlessOutage) {
            return Box::pin(async { Err(StoreError::Unavailable("broken on purpose".into())) });
        }
        self.0.after_replicas(self.0.call(|_| ()))
    }

    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>> {
        self.0.counted_call(slot, move |world| {
            let values: Vec<_> =
                keys.iter().map(|key| world.store.borrow().get(slot, key).cloned()).collect();
            (
                keys.iter().map(key_bytes).chain(values.iter().flatten().map(String::len)).sum(),
                values,
            )
        })
    }

    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>> {
        self.0.counted_call(slot, move |world| {
            let rows = world.store.borrow().scan(slot, table);
            (rows.iter().map(|(name, row)| name.len() + row.len()).sum(), rows)
        })
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        self.0.counted_call(slot, move |world| {
            (write_bytes(&write), world.store.borrow_mut().write(slot, write))
        })
    }

    fn append(
        &self,
        shard: Shard,
        log: &str,
        after: Option<Head>,
        entry: StoredEntry,
    ) -> Call<bool> {
        let name = log.to_owned();
        let Link { world, process, .. } = &*self.0;
        if process.is_alive() && process.panics_on_append.take() {
            world.faults.borrow_mut().note_panic(process);
            std::panic::resume_unwind(Box::new("poisoned"));
        }
        let process = process.clone();
        let bytes = log.len() + entry_bytes(&entry);
        let call = self.0.counted_call(Slot::Shard(shard), move |world| {
            if world.store.borrow().log(&name).iter().any(|stored| stored.id == entry.id) {
                return (bytes, true);
            }
            let is_stored = world.store.borrow().head(&name) == after
                || world.options.defect == Some(Defect::NoFence);
            if is_stored {
                world.trace(format_args!("{} stores {name} {}", process.name, entry.body));
                if let Some(id) =
                    name.parse::<MatchId>().ok().filter(|_| world.options.records_logs)
                {
                    recorder::stored(world, &process, shard, id, &entry);
                }
                world.store.borrow_mut().push(shard, &name, entry);
            }
            (bytes, is_stored)
        });
        self.0.after_replicas(call)
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<StoredEntry>> {
        let name = log.to_owned();
        self.0.counted_call(Slot::Shard(shard), move |world| {
            let entries = world.store.borrow().log(&name).to_vec();
            (entries.iter().map(entry_bytes).sum(), entries)
        })
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(StoredEntry, StoredEntry)>> {
        let name = log.to_owned();
        self.0.counted_call(Slot::Shard(shard), move |world| {
            let store = world.store.borrow();
            let ends = store.log(&name).first().cloned().zip(store.log(&name).last().cloned());
            (ends.as_ref().map_or(0, |(first, last)| entry_bytes(first) + entry_bytes(last)), ends)
        })
    }
}

impl Transport for SimulatedBackend {
    fn publish(&self, inbox: &str, batch: Bytes) {
        if !self.0.process.is_alive() {
            return;
        }
        let (link, inbox) = (self.0.clone(), inbox.to_owned());
        let batch = link
            .world
            .options
            .defect
            .into_iter()
            .fold(batch, |batch, defect| defect.tamper_with_batch(batch));
        let messages = batch.iter().filter(|&&byte| byte == b'\n').count();
        link.world.traffic.borrow_mut().count_batch(link.process.number, messages, batch.len());
        self.0.send(messages as u64, move || {
            let world = link.world.clone();
            let publish = move || publish(&world, &inbox, batch);
            match () {
                () if link.is_cut() || link.fails_one_in(12) => {}
                () if link.fails_one_in(12) => link.later(publish),
                () if link.fails_one_in(12) => {
                    link.later(publish.clone());
                    publish();
                }
                () => publish(),
            }
        });
    }

    fn reaches(&self, inbox: &str, batch: Bytes) -> Call<bool> {
        self.publish(inbox, batch);
        let inbox = inbox.to_owned();
        self.0.call(move |world| {
            world.subscribers.borrow().get(&inbox).is_some_and(|Subscriber { link, batches }| {
                link.process.is_alive() && !batches.is_closed()
            })
        })
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        let (link, inbox) = (self.0.clone(), inbox.to_owned());
        self.0.call(move |world| {
            let (batches, mut received) = mpsc::unbounded_channel();
            world.subscribers.borrow_mut().insert(inbox, Subscriber { link, batches });
            stream::poll_fn(move |context| received.poll_recv(context)).boxed_local()
        })
    }
}

fn publish(world: &World, inbox: &str, batch: Bytes) {
    if let Some(Subscriber { link, batches }) = world.subscribers.borrow().get(inbox)
        && !link.is_cut()
        && link.process.lost_subscriptions.get() == 0
    {
        if world.options.trace {
            let text = String::from_utf8_lossy(&batch);
            if let Some((header, messages)) = text.split_once('\n') {
                let name = &link.process.name;
                messages
                    .lines()
                    .for_each(|line| world.trace(format_args!("{name} is sent {line} {header}")));
            }
        }
        let batches = batches.clone();
        link.deliver(move || drop(batches.send(batch)));
    }
}
