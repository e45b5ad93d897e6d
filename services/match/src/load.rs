//! Reads from the store all that an actor needs to recover a match.

use std::rc::Rc;

use futures_util::future::{try_join_all, try_join3};
use picas_cluster::record::Record;
use picas_cluster::{FencedLog, Node, NodeId, RETRY};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::BySeat;
use picas_schema::log::{ReplayedLog, Seating, Unreadable};
use picas_schema::timekeeping::ClockMark;
use picas_schema::{directory, revision, starting};
use picas_store::{Key, LIVE, Slot, StoreError};
use tokio::sync::Notify;

use crate::referee::Recovery;
use crate::service::Service;

/// What the store holds of a match.
pub enum Loaded {
    Live { history: ReplayedLog, recovery: Recovery },
    Ended { history: ReplayedLog, is_settled: bool },
    Unknown,
    Unreadable,
}

/// Loads a match, and retries until the store answers. `remembered` is the seating, if this node
/// knew the match before. With it, a match whose log the store has lost can still be aborted.
/// `is_awaited` is notified when a player's command has come for the match.
pub async fn load(
    service: Rc<Service>,
    id: MatchId,
    remembered: Option<Seating>,
    is_awaited: Rc<Notify>,
) -> Loaded {
    loop {
        // The permit is released after each attempt. Otherwise the matches on a Redis primary that is
        // down would use up the permits, and block the matches on healthy primaries.
        let urgent = async {
            is_awaited.notified().await;
            service.urgent_loads.acquire().await
        };
        let permit = tokio::select! {
            biased;
            permit = service.loads.acquire() => permit,
            permit = urgent => permit,
        };
        let outcome = attempt(&service.node, id, &remembered).await;
        let is_taken_over =
            matches!(&outcome, Ok(Some(Loaded::Live { history, .. })) if history.head().is_some());
        if is_taken_over && service.loads.available_permits() == 0 {
            service.node.tolerate_lag();
        }
        drop(permit);
        match outcome {
            Ok(Some(loaded)) => return loaded,
            Ok(None) | Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

/// Returns `None` if the store changed during the attempt, which must then be repeated.
async fn attempt(
    node: &Node,
    id: MatchId,
    remembered: &Option<Seating>,
) -> Result<Option<Loaded>, StoreError> {
    let shard = node.shard_of(id.as_str());
    let mut log = node.store().read(shard, id.as_str()).await?;
    let mut seating = None;
    if log.is_empty() {
        let row = starting::read(node, id).await?;
        seating = row.value::<Seating>()?;
        if let Some(seating) = &seating {
            // The lobby's write may not have reached the replicas, and the log must not outlive it.
            if !starting::make_durable(node, row, seating).await? {
                return Ok(None);
            }
        } else {
            // Another node may have created it between our two reads.
            log = node.store().read(shard, id.as_str()).await?;
        }
    }
    let mut history = match (ReplayedLog::replay(&log), seating.or_else(|| remembered.clone())) {
        (Ok(Some(history)), _) => history,
        (Ok(None), Some(seating)) => ReplayedLog::new(seating),
        (Ok(None), None) => return Ok(Some(Loaded::Unknown)),
        (Err(Unreadable), _) => return Ok(Some(Loaded::Unreadable)),
    };
    if history.state.outcome().is_some() {
        revision::update_names(node, &mut history.seating.players.0).await?;
        let [indexed] = Record::read(node, Slot::Shard(shard), [Key::row(LIVE, id)]).await?;
        let is_settled = !indexed.exists();
        let is_durable = is_settled || FencedLog::new(node, id.as_str()).confirm(log).await?;
        return Ok(is_durable.then_some(Loaded::Ended { history, is_settled }));
    }
    let [zero, one] = history.seating.player_ids().0.map(|player| directory::listed(node, player));
    let mark = async {
        match &history.timekeeping {
            Some(before) => ClockMark::read(node, before.owner).await,
            None => Ok(None),
        }
    };
    let (zero, one, mark) = try_join3(zero, one, mark).await?;
    let recovery = Recovery { listed: BySeat([zero, one]), mark, ..Recovery::default() };
    Ok(Some(Loaded::Live { history, recovery }))
}

/// The live nodes that the directory lists for these players. It retries until the store answers.
pub async fn locate(node: Node, players: Vec<PlayerId>) -> Vec<NodeId> {
    loop {
        match try_join_all(players.iter().map(|&player| directory::locate(&node, player))).await {
            Ok(nodes) => return nodes.concat(),
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}
