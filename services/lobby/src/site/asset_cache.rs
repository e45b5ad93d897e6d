//! Every recent release's files. In a rolling deploy a page from one lobby asks another for them, and
//! an open tab may ask days later, so each lobby leaves a copy of its own in the store.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Node, RETRY};
use picas_store::{Change, Key, Slot, StoreError, Write};
use tokio::time::sleep;

use super::release::Release;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const RENEW_EVERY: Duration = Duration::from_secs(3600);

/// Other releases that are held in memory.
const MAX_BORROWED: usize = 4;

pub struct AssetCache {
    node: Node,
    own: Rc<Release>,
    borrowed: RefCell<VecDeque<Rc<Release>>>,
}

impl AssetCache {
    pub fn new(node: Node) -> Self {
        let own = Rc::new(Release::embedded());
        node.spawn(keep_stored(node.clone(), own.clone()));
        Self { node, own, borrowed: RefCell::default() }
    }

    pub fn own(&self) -> &Release {
        &self.own
    }

    pub async fn find(&self, name: &str) -> Result<Option<Rc<Release>>, StoreError> {
        let held =
            self.borrowed.borrow().iter().chain([&self.own]).find(|it| it.name == name).cloned();
        let is_a_name =
            name.len() == self.own.name.len() && name.bytes().all(|it| it.is_ascii_hexdigit());
        if held.is_some() || !is_a_name {
            return Ok(held);
        }
        let packed = self.node.store().get(Slot::Lobby, vec![key(name)]).await?.pop().flatten();
        let Some(release) = packed.and_then(|packed| Release::unpack(name, &packed)).map(Rc::new)
        else {
            return Ok(None);
        };
        let mut borrowed = self.borrowed.borrow_mut();
        borrowed.retain(|it| it.name != name);
        borrowed.truncate(MAX_BORROWED - 1);
        borrowed.push_front(release.clone());
        Ok(Some(release))
    }
}

async fn keep_stored(node: Node, release: Rc<Release>) {
    loop {
        let changes = vec![Change::PutFor(key(&release.name), release.pack(), KEPT_FOR)];
        let stored = node.store().write(Slot::Lobby, Write { guards: Vec::new(), changes }).await;
        sleep(if stored.is_ok() { RENEW_EVERY } else { 10 * RETRY }).await;
    }
}

fn key(release: &str) -> Key {
    Key::plain("site", release)
}
