//! Finds the files of any recent release. During a rolling deploy, a page from one lobby may request
//! its files from a lobby of another release, and an open tab may do so days later. Each lobby
//! therefore keeps a copy of its own files in the store.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use picas_cluster::{Node, RETRY};
use picas_store::{Change, Key, Slot, StoreError, Write};
use tokio::time::sleep;

use super::release::Release;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const RENEW_EVERY: Duration = Duration::from_secs(3600);

/// The number of other releases that are kept in memory.
const MAX_CACHED: usize = 4;

pub static OWN: LazyLock<Arc<Release>> = LazyLock::new(|| Release::embedded().into());

pub struct AssetCache {
    node: Node,
    own: Arc<Release>,
    cached: RefCell<VecDeque<Arc<Release>>>,
}

impl AssetCache {
    pub fn new(node: Node) -> Self {
        let own = OWN.clone();
        node.spawn(keep_stored(node.clone(), own.clone()));
        Self { node, own, cached: RefCell::default() }
    }

    pub fn own(&self) -> &Release {
        &self.own
    }

    pub async fn find(&self, name: &str) -> Result<Option<Arc<Release>>, StoreError> {
        let in_memory = self
            .cached
            .borrow()
            .iter()
            .chain([&self.own])
            .find(|release| release.name == name)
            .cloned();
        let is_valid_name =
            name.len() == self.own.name.len() && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if in_memory.is_some() || !is_valid_name {
            return Ok(in_memory);
        }
        let packed = self.node.store().get(Slot::Lobby, vec![key(name)]).await?.pop().flatten();
        let Some(release) = packed.and_then(|packed| Release::unpack(name, &packed)).map(Arc::new)
        else {
            return Ok(None);
        };
        let mut cached = self.cached.borrow_mut();
        cached.retain(|release| release.name != name);
        cached.truncate(MAX_CACHED - 1);
        cached.push_front(release.clone());
        Ok(Some(release))
    }
}

async fn keep_stored(node: Node, release: Arc<Release>) {
    loop {
        let changes = vec![Change::PutFor(key(&release.name), release.pack(), KEPT_FOR)];
        let stored = node.store().write(Slot::Lobby, Write { guards: Vec::new(), changes }).await;
        sleep(if stored.is_ok() { RENEW_EVERY } else { 10 * RETRY }).await;
    }
}

fn key(release: &str) -> Key {
    Key::plain("site", release)
}
