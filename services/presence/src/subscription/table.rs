use std::collections::VecDeque;

use picas_cluster::{Node, NodeId};
use picas_protocol::{MatchId, PlayerId};
use picas_schema::message::RequestId;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use super::state::Subscription;
use crate::context::NodeContext;
use crate::socket::Socket;

/// All matches that are played or watched through this node.
#[derive(Default)]
pub struct Subscriptions {
    pub(super) by_id: FxHashMap<MatchId, Subscription>,
    /// The matches whose owner has yet to answer something.
    pub(super) waiting: FxHashSet<MatchId>,
    /// The matches that must be sent a report. Only a few are sent at each tick.
    pub(super) to_report: VecDeque<MatchId>,
    /// How many of those may still be sent in this tick.
    pub(super) reports_left: usize,
    /// The guesses that are held back, oldest first, each with the instant at which it came.
    pub(super) held: VecDeque<(Instant, MatchId, RequestId)>,
}

impl Subscriptions {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn waiting_count(&self) -> usize {
        self.waiting.len()
    }

    /// Whether we wait for an answer about any match that has an owner.
    pub fn awaits_any_owner(&self, node: &Node) -> bool {
        self.waiting.iter().any(|id| node.owner(id.as_str()).is_some())
    }

    /// The nodes that we last wrote to about any match.
    pub fn owners(&self) -> FxHashSet<NodeId> {
        self.by_id.values().filter_map(|subscription| subscription.owner).collect()
    }

    pub fn is_seated(&self, player: PlayerId, id: MatchId) -> bool {
        self.by_id.get(&id).is_some_and(|subscription| subscription.seat_of(player).is_some())
    }

    /// Whether the socket is subscribed to a live match in which its player has a seat.
    pub fn is_playing(&self, player: PlayerId, socket: &Socket) -> bool {
        socket
            .subscriptions
            .iter()
            .filter_map(|id| self.by_id.get(id))
            .any(|subscription| subscription.seat_of(player).is_some())
    }

    /// Removes the viewers who have been sent the match's end, and then the subscription itself if
    /// it has no viewers and waits for nothing.
    pub(super) fn release_finished(&mut self, cx: &mut NodeContext, id: MatchId) {
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        if subscription.has_ended() {
            for viewer in subscription.viewers.extract_if(.., |viewer| viewer.has_view) {
                if let Some(socket) = cx.sockets.get_mut(viewer.socket) {
                    socket.subscriptions.retain(|&subscribed| subscribed != id);
                    if subscription
                        .players
                        .is_some_and(|players| players.0.contains(&viewer.player))
                    {
                        socket.finished = Some(id);
                    }
                }
            }
            subscription.unanswered =
                subscription.unanswered.filter(|_| !subscription.viewers.is_empty());
        }
        if !subscription.is_waiting() {
            self.waiting.remove(&id);
            subscription.unconfirmed_since.take_if(|_| !subscription.is_queued);
            if subscription.viewers.is_empty() {
                self.by_id.remove(&id);
            }
        }
    }
}
