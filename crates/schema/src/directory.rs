//! Which presence nodes hold each player's sockets. A listed node only counts while it is alive.
//!
//! Writer: presence. Each node adds and removes itself. A dead node can't do that, so the owner of
//! the shard removes it with [`sweep`].

use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use picas_protocol::{Message, PlayerId};

use crate::message::ToPresence;
use picas_cluster::record::{Record, encode};
use picas_cluster::{Node, NodeId};
use picas_store::{Change, Key, Shard, Slot, StoreError, Write};

const ONLINE: &str = "online";

/// How many lookups are in flight at once when many players are looked up.
const LOOKUPS_AT_ONCE: usize = 256;

/// The nodes listed for a player, dead ones included. On return, `node`'s membership is
/// recent enough to tell which of them are alive.
pub async fn listed(node: &Node, player: PlayerId) -> Result<Vec<NodeId>, StoreError> {
    Ok(read(node, player).await?.1)
}

/// The live nodes that hold a socket of this player.
pub async fn locate(node: &Node, player: PlayerId) -> Result<Vec<NodeId>, StoreError> {
    let mut nodes = listed(node, player).await?;
    nodes.retain(|&listed| node.is_alive(listed));
    Ok(nodes)
}

/// Sends a message to each live node that holds a socket of this player.
pub async fn send(node: &Node, player: PlayerId, message: &ToPresence) -> Result<(), StoreError> {
    locate(node, player).await?.into_iter().for_each(|to| node.send(to, message));
    Ok(())
}

/// Sends a message to all of this player's sockets.
pub async fn notify(node: &Node, player: PlayerId, message: Message) -> Result<(), StoreError> {
    send(node, player, &ToPresence::Notify { player, message: message.into() }).await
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

/// Adds this node to the nodes listed for the player, or removes it.
pub async fn set(node: &Node, player: PlayerId, is_online: bool) -> Result<(), StoreError> {
    // Most players have one socket, so the first try assumes that and saves a read.
    let mut nodes = if is_online { Vec::new() } else { vec![node.id()] };
    let mut record = Record::new(Key::row(ONLINE, player), (!is_online).then(|| encode(&nodes)));
    loop {
        // Our membership may be out of date, so refresh it before we remove a node as dead.
        if nodes.iter().any(|&listed| listed != node.id() && !node.is_alive(listed)) {
            node.refresh().await;
        }
        nodes.retain(|&listed| listed != node.id() && node.is_alive(listed));
        nodes.extend(is_online.then_some(node.id()));
        if node.store().write(slot(node, player), rewrite(&record, &nodes)).await? {
            return Ok(());
        }
        (record, nodes) = read(node, player).await?;
    }
}

/// Removes the nodes that died long ago. A node that died recently stays listed, because that tells
/// a match's new owner that the player was disconnected by the node's death, and not by choice.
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
