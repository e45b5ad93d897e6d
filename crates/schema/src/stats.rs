//! Each node's statistics, from which the lobby makes its counts and lists. They may be stale or
//! missing, so nothing that must be correct depends on them.
//!
//! Writer: each node writes its own.

use std::cmp::Reverse;
use std::time::Duration;

use picas_protocol::http::{LiveMatch, Queue};
use picas_protocol::tournament::Tournament;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use picas_cluster::record::encode;
use picas_cluster::{Node, NodeId, Role};
use picas_store::{Change, Key, Slot, Store, StoreError, Write};

/// The most matches, queues or tournaments that a node's statistics list.
pub const MOST_LISTED: usize = 50;

const CHECK_EVERY: Duration = Duration::from_millis(400);
const RENEW_AFTER: Duration = Duration::from_secs(3);
const KEPT_FOR: Duration = Duration::from_secs(10);

/// One node's statistics. Each service fills in only the fields that concern it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeStats {
    pub online: u64,
    pub playing: u64,
    pub matches: u64,
    /// Whether a match node is at its limit or overloaded, and wants no new matches.
    pub is_full: bool,
    pub public_count: u64,
    /// The newest public matches, each with its start in milliseconds since 1970.
    pub public: Vec<(u64, LiveMatch)>,
    pub queues: Vec<Queue>,
    /// The first of the public tournaments that a lobby runs.
    pub tournaments: Vec<Tournament>,
}

/// Puts tournaments in the order of the public list, and drops those past its limit.
pub fn keep_foremost(tournaments: &mut Vec<Tournament>) {
    tournaments.sort_by_key(|listed| (Reverse((listed.official, listed.players)), listed.id));
    tournaments.truncate(MOST_LISTED);
}

/// Stores what `compose` returns whenever it changes, and renews it before it expires.
pub async fn keep_publishing(node: Node, compose: impl Fn() -> NodeStats) {
    let (mut published, mut at) = (NodeStats::default(), Instant::now());
    loop {
        sleep(CHECK_EVERY).await;
        let stats = compose();
        // Empty statistics need not be stored.
        if stats == published && (at.elapsed() < RENEW_AFTER || published == NodeStats::default()) {
            continue;
        }
        let changes = vec![Change::PutFor(key(node.id()), encode(&stats), KEPT_FOR)];
        if node.store().write(Slot::Members, Write { guards: Vec::new(), changes }).await.is_ok() {
            (published, at) = (stats, Instant::now());
        }
    }
}

/// The statistics of all live nodes.
pub async fn gather(node: &Node) -> Result<Vec<(NodeId, NodeStats)>, StoreError> {
    let nodes: Vec<_> = Role::ALL.into_iter().flat_map(|role| node.alive(role)).collect();
    read(node.store(), nodes).await
}

/// The statistics of those of these nodes that have any.
pub async fn read(
    store: &dyn Store,
    nodes: Vec<NodeId>,
) -> Result<Vec<(NodeId, NodeStats)>, StoreError> {
    let texts = store.get(Slot::Members, nodes.iter().copied().map(key).collect()).await?;
    let parse =
        |(id, text): (NodeId, Option<String>)| Some((id, serde_json::from_str(&text?).ok()?));
    Ok(nodes.into_iter().zip(texts).filter_map(parse).collect())
}

fn key(node: NodeId) -> Key {
    Key::plain("bulletin", node)
}
