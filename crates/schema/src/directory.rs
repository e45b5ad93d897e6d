//! Which presence nodes hold a player's sockets. An entry counts only while its node lives.

use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use picas_protocol::PlayerId;

use crate::message::ToPresence;
use picas_cluster::record::{Record, encode};
use picas_cluster::{Node, NodeId};
use picas_store::{Change, Key, Shard, Slot, StoreError, Write};

const ONLINE: &str = "online";

/// Reads in flight at once, for a list of players.
const LOOKUPS_AT_ONCE: usize = 256;

/// The nodes listed for a player, dead ones included. On return, `node` knows which of them live.
pub async fn listed(node: &Node, player: PlayerId) -> Result<Vec<NodeId>, StoreError> {
    Ok(read(node, player).await?.1)
}

/// The live nodes that hold a socket of this player.
pub async fn locate(node: &Node, player: PlayerId) -> Result<Vec<NodeId>, StoreError> {
    let mut nodes = listed(node, player).await?;
    nodes.retain(|&listed| node.is_alive(listed));
    Ok(nodes)
}

/// Sends a message to each of those nodes.
pub async fn send(node: &Node, player: PlayerId, message: &ToPresence) -> Result<(), StoreError> {
    locate(node, player).await?.into_iter().for_each(|to| node.send(to, message));
    Ok(())
}

/// Whether each of these players has a socket.
pub async fn are_online(
    node: &Node,
    players: impl IntoIterator<Item = PlayerId>,
) -> Result<Vec<bool>, StoreError> {
    let lookups =
        stream::iter(players).map(|player| locate(node, player).map_ok(|nodes| !nodes.is_empty()));
    lookups.buffered(LOOKUPS_AT_ONCE).try_collect().await
}

/// Lists this node for the player, or takes it off.
pub async fn set(node: &Node, player: PlayerId, is_here: bool) -> Result<(), StoreError> {
    // Most players have one socket, so the first try assumes that and saves a read.
    let mut nodes = if is_here { Vec::new() } else { vec![node.id()] };
    let mut record = Record::new(Key::row(ONLINE, player), (!is_here).then(|| encode(&nodes)));
    loop {
        // What we know may date from before we were cut off, and a living node's entry must stay.
        if nodes.iter().any(|&listed| listed != node.id() && !node.is_alive(listed)) {
            node.refresh().await;
        }
        nodes.retain(|&listed| listed != node.id() && node.is_alive(listed));
        nodes.extend(is_here.then_some(node.id()));
        if node.store().write(slot(node, player), rewrite(&record, &nodes)).await? {
            return Ok(());
        }
        (record, nodes) = read(node, player).await?;
    }
}

/// Takes off the nodes that are long dead. Until then, an entry tells a match's new owner that the
/// player went down with their node.
pub async fn sweep(node: &Node, shard: Shard) -> Result<(), StoreError> {
    let mut rows = Vec::new();
    for (player, raw) in node.store().scan(Slot::Shard(shard), ONLINE).await? {
        let record = Record::new(Key::row(ONLINE, player), Some(raw));
        let nodes: Vec<NodeId> = record.value()?.unwrap_or_default();
        if !nodes.iter().all(|&listed| node.knows(listed)) {
            rows.push((record, nodes));
        }
    }
    if !rows.is_empty() {
        node.refresh().await;
    }
    for (record, mut nodes) in rows {
        nodes.retain(|&listed| node.knows(listed));
        node.store().write(Slot::Shard(shard), rewrite(&record, &nodes)).await?;
    }
    Ok(())
}

async fn read(node: &Node, player: PlayerId) -> Result<(Record, Vec<NodeId>), StoreError> {
    let [record] = Record::read(node, slot(node, player), [Key::row(ONLINE, player)]).await?;
    let nodes: Vec<NodeId> = record.value()?.unwrap_or_default();
    // One that we don't know has either just joined, or died before we came.
    if !nodes.iter().all(|&listed| node.knows(listed)) {
        node.refresh().await;
    }
    Ok((record, nodes))
}

fn rewrite(record: &Record, nodes: &[NodeId]) -> Write {
    let key = record.key.clone();
    let change =
        if nodes.is_empty() { Change::Delete(key) } else { Change::Put(key, encode(&nodes)) };
    let mut write = Write { guards: Vec::new(), changes: vec![change] };
    record.guard(&mut write);
    write
}

fn slot(node: &Node, player: PlayerId) -> Slot {
    Slot::Shard(node.shard_of(player.as_str()))
}
