//! A real match node on a thread of this process, with a store that can make one match's actor
//! panic.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use picas_cluster::{Host, Node, Role};
use picas_harness::deployment::Deployment;
use picas_harness::wait::eventually;
use picas_match::Matches;
use picas_protocol::MatchId;
use picas_store::redis;
use picas_store::{Call, Head, Key, Shard, Slot, Store, StoredEntry, Write};
use tokio::sync::oneshot;

use crate::deployment::RedisServers;

/// The node stops when this is dropped.
pub struct PanicInjector {
    observations: Arc<Mutex<Observations>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Observations {
    is_armed: bool,
    victim: Option<MatchId>,
    written: HashSet<MatchId>,
    read_again: HashSet<MatchId>,
    /// Matches that were written, read again, and written again.
    reloaded: HashSet<MatchId>,
}

impl PanicInjector {
    pub fn join(picas: &Deployment, servers: &RedisServers) -> Self {
        let settings = redis::Settings {
            replicas: servers.replicas,
            tls: redis::TlsFiles { ca: servers.redis.ca_file(), identity: None },
            ..redis::Settings::new(
                servers.redis.url().parse().unwrap(),
                picas.setting("key-prefix"),
            )
        };
        let (stop, stopped) = oneshot::channel();
        let panic_injector = Self { observations: Arc::default(), _stop: stop };
        let observations = panic_injector.observations.clone();
        let serve = async move || {
            let mut backend = redis::connect(settings).unwrap();
            backend.store = Rc::new(PanickingStore { store: backend.store, observations });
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
        *self.observations.lock().unwrap() =
            Observations { is_armed: true, ..Observations::default() };
        eventually("the match to be reloaded", async || {
            let observations = self.observations.lock().unwrap();
            observations.victim.filter(|victim| observations.reloaded.contains(victim))
        })
        .await
    }

    /// How many other matches have been reloaded since.
    pub fn others_reloaded(&self) -> usize {
        self.observations.lock().unwrap().reloaded.len() - 1
    }
}

struct PanickingStore {
    store: Rc<dyn Store>,
    observations: Arc<Mutex<Observations>>,
}

impl Store for PanickingStore {
    fn check(&self) -> Call<()> {
        self.store.check()
    }

    fn append(
        &self,
        shard: Shard,
        log: &str,
        after: Option<Head>,
        entry: StoredEntry,
    ) -> Call<bool> {
        let id = log.parse().expect("every log belongs to a match");
        let mut observations = self.observations.lock().unwrap();
        if observations.read_again.contains(&id) {
            observations.reloaded.insert(id);
        }
        if !observations.written.insert(id) && std::mem::take(&mut observations.is_armed) {
            observations.victim = Some(id);
            drop(observations);
            // Unwinds as `panic!` does, but prints nothing that could be taken for a failure.
            std::panic::resume_unwind(Box::new("a fault on purpose"));
        }
        self.store.append(shard, log, after, entry)
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<StoredEntry>> {
        let id = log.parse().expect("every log belongs to a match");
        let mut observations = self.observations.lock().unwrap();
        if observations.written.contains(&id) {
            observations.read_again.insert(id);
        }
        self.store.read(shard, log)
    }

    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>> {
        self.store.get(slot, keys)
    }

    fn scan(&self, slot: Slot, pair: &'static str) -> Call<Vec<(String, String)>> {
        self.store.scan(slot, pair)
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        self.store.write(slot, write)
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(StoredEntry, StoredEntry)>> {
        self.store.ends(shard, log)
    }
}
