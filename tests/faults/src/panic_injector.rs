//! A real match node on a thread of this process, whose store can panic under one actor.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use picas_cluster::{Host, Node, Role};
use picas_match::Matches;
use picas_protocol::MatchId;
use picas_store::redis;
use picas_store::{Call, Head, Key, Shard, Slot, Store, Stored, Write};
use picas_system_tests::eventually;
use tokio::sync::oneshot;

use crate::deployment::Deployment;

/// The node stops when this is dropped.
pub struct PanicInjector {
    notes: Arc<Mutex<Notes>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Notes {
    is_armed: bool,
    victim: Option<MatchId>,
    written: HashSet<MatchId>,
    read_again: HashSet<MatchId>,
    /// Matches that were written, read again, and written again.
    reloaded: HashSet<MatchId>,
}

impl PanicInjector {
    pub fn join(picas: &Deployment) -> Self {
        let settings = redis::Settings {
            address: picas.servers.redis.url().parse().unwrap(),
            prefix: picas.prefix.clone(),
            replicas: picas.servers.replicas,
            ca_file: picas.servers.redis.ca_file(),
        };
        let (stop, stopped) = oneshot::channel();
        let panic_injector = Self { notes: Arc::default(), _stop: stop };
        let notes = panic_injector.notes.clone();
        let serve = async move || {
            let mut backend = redis::connect(settings).unwrap();
            backend.store = Rc::new(PanickingStore { store: backend.store, notes });
            let node = Node::connect(Host::local(backend), Role::Match).await.unwrap();
            let retention = Duration::from_secs(3600);
            let _matches =
                Matches::start(node, picas_match::Settings { retention, max_matches: usize::MAX });
            let _ = stopped.await;
        };
        std::thread::spawn(move || actix::System::new().block_on(serve()));
        panic_injector
    }

    /// Has one actor panic, and waits until its match is reloaded. Returns that match.
    pub async fn inject(&self) -> MatchId {
        *self.notes.lock().unwrap() = Notes { is_armed: true, ..Notes::default() };
        eventually("the match to be reloaded", async || {
            let notes = self.notes.lock().unwrap();
            notes.victim.filter(|victim| notes.reloaded.contains(victim))
        })
        .await
    }

    /// How many other matches have been reloaded since.
    pub fn bystanders(&self) -> usize {
        self.notes.lock().unwrap().reloaded.len() - 1
    }
}

struct PanickingStore {
    store: Rc<dyn Store>,
    notes: Arc<Mutex<Notes>>,
}

impl Store for PanickingStore {
    fn check(&self) -> Call<()> {
        self.store.check()
    }

    fn append(&self, shard: Shard, log: &str, after: Option<Head>, entry: Stored) -> Call<bool> {
        let id = log.parse().expect("every log belongs to a match");
        let mut notes = self.notes.lock().unwrap();
        if notes.read_again.contains(&id) {
            notes.reloaded.insert(id);
        }
        if !notes.written.insert(id) && std::mem::take(&mut notes.is_armed) {
            notes.victim = Some(id);
            drop(notes);
            // Unwinds as `panic!` does, but prints nothing that could be taken for a failure.
            std::panic::resume_unwind(Box::new("a fault on purpose"));
        }
        self.store.append(shard, log, after, entry)
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<Stored>> {
        let id = log.parse().expect("every log belongs to a match");
        let mut notes = self.notes.lock().unwrap();
        if notes.written.contains(&id) {
            notes.read_again.insert(id);
        }
        self.store.read(shard, log)
    }

    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>> {
        self.store.get(slot, keys)
    }

    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>> {
        self.store.scan(slot, table)
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        self.store.write(slot, write)
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(Stored, Stored)>> {
        self.store.ends(shard, log)
    }
}
