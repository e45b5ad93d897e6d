//! What each node says of its load, for the lobby's counts and lists. No promise rests on it.

use std::time::Duration;

use picas_protocol::http::{LiveMatch, Queue};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::record::encode;
use crate::store::{Cell, Change, Slot, StoreError, Write};
use crate::{Node, NodeId, Role};

/// The most matches or queues that a bulletin names.
pub const MOST_LISTED: usize = 50;

const LOOK_EVERY: Duration = Duration::from_millis(400);
const RENEW_AFTER: Duration = Duration::from_secs(3);
const KEPT_FOR: Duration = Duration::from_secs(10);

/// Each service fills in its own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bulletin {
    pub online: u64,
    pub playing: u64,
    pub matches: u64,
    /// A match node wants no new matches.
    pub is_full: bool,
    pub public_count: u64,
    /// The newest, each with when it began.
    pub public: Vec<(u64, LiveMatch)>,
    pub queues: Vec<Queue>,
}

pub async fn keep_posting(node: Node, compose: impl Fn() -> Bulletin) {
    let (mut posted, mut at) = (Bulletin::default(), Instant::now());
    loop {
        sleep(LOOK_EVERY).await;
        let bulletin = compose();
        // An empty bulletin says the same as none.
        if bulletin == posted && (at.elapsed() < RENEW_AFTER || posted == Bulletin::default()) {
            continue;
        }
        let changes = vec![Change::PutFor(cell(node.id()), encode(&bulletin), KEPT_FOR)];
        if node.store().write(Slot::Members, Write { guards: Vec::new(), changes }).await.is_ok() {
            (posted, at) = (bulletin, Instant::now());
        }
    }
}

/// The bulletins of all live nodes.
pub async fn gather(node: &Node) -> Result<Vec<(NodeId, Bulletin)>, StoreError> {
    let nodes: Vec<_> = Role::ALL.into_iter().flat_map(|role| node.alive(role)).collect();
    let texts = node.store().get(Slot::Members, nodes.iter().copied().map(cell).collect()).await?;
    let read =
        |(id, text): (NodeId, Option<String>)| Some((id, serde_json::from_str(&text?).ok()?));
    Ok(nodes.into_iter().zip(texts).filter_map(read).collect())
}

pub fn cell(node: NodeId) -> Cell {
    Cell::key("bulletin", node)
}
