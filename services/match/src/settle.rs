//! What follows a match's end. Each step can be repeated, and the match stays in its shard's index
//! until the last, so a crash between any two strands nobody.

use std::time::Duration;

use futures_util::future::try_join;
use picas_cluster::standing::{REMEMBERED_FOR, STARTING, Standing};
use picas_cluster::store::{Cell, Change, LIVE, Slot, StoreError, Write};
use picas_cluster::{Node, RETRY};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::BySeat;

pub async fn settle(node: Node, id: MatchId, players: BySeat<PlayerId>, retention: Duration) {
    while attempt(&node, id, players, retention).await.is_err() {
        tokio::time::sleep(RETRY).await;
    }
}

async fn attempt(
    node: &Node,
    id: MatchId,
    players: BySeat<PlayerId>,
    retention: Duration,
) -> Result<(), StoreError> {
    loop {
        let [zero, one] = players.0.map(|player| Standing::read(node, player));
        let mut write = forget_start(id);
        for mut standing in <[Standing; 2]>::from(try_join(zero, one).await?) {
            if standing.holdings.seat.is_some_and(|ticket| ticket.id == id) {
                standing.stand_up(id);
                standing.save(&mut write, retention.min(REMEMBERED_FOR));
            }
        }
        if node.store().write(Slot::Lobby, write).await? {
            break;
        }
    }
    let changes = vec![Change::Delete(Cell::row(LIVE, id)), Change::ExpireLog(id, retention)];
    let slot = Slot::Shard(node.shard_of(id.as_str()));
    node.store().write(slot, Write { guards: Vec::new(), changes }).await.map(drop)
}

/// The write to the lobby's slot that says that a match's log exists.
pub fn forget_start(id: MatchId) -> Write {
    Write { guards: Vec::new(), changes: vec![Change::Delete(Cell::row(STARTING, id))] }
}
