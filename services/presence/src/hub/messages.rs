//! Handles what the cluster sends to this node.

use picas_cluster::{NodeId, Role, Signal};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::{BySeat, Millis};
use picas_schema::message::{NOTICEABLE, ToPresence};
use tokio::time::Instant;

use super::state::Hub;
use crate::subscription::Update;

impl Hub {
    pub fn handle(&mut self, signal: Signal<ToPresence>) {
        let now = Instant::now();
        match signal {
            Signal::Message { from, age, message } => self.on_message(from, age.into(), message),
            Signal::Gap { peer, since } => {
                // Messages to or from this peer were lost. The node that sent the last update counts
                // as an owner too, since it may know of a takeover before we do.
                self.subscriptions.resync(&mut self.cx, since.unwrap_or(now), |subscription, _| {
                    subscription.owner == Some(peer)
                        || subscription
                            .last_update
                            .is_some_and(|last_update| last_update.by == peer)
                });
                if since.is_some() {
                    self.subscriptions.confirm_to_owners(&self.cx, now);
                    self.queue_rechecks();
                }
            }
            Signal::Lost(peer) if peer.role() == Role::Lobby => {
                self.sessions.resend_commands(&mut self.cx, true)
            }
            Signal::Lost(_) => {}
            Signal::ShardsReassigned => {
                self.subscriptions.resync(&mut self.cx, now, |subscription, node| {
                    subscription.owner != node.owner(subscription.id.as_str())
                })
            }
            // Nothing is sent again here, because most of it is only queued, and that queue is what
            // made the node slow. What was really lost is sent once a later batch is acknowledged.
            Signal::Recovered { .. } => {}
            Signal::StoreInDoubt => {
                self.subscriptions.resync(&mut self.cx, now, |_, _| true);
                self.sessions.resend_commands(&mut self.cx, true);
                self.sessions.invalidate_listings();
                self.queue_rechecks();
            }
        }
    }

    pub(super) fn on_message(&mut self, from: NodeId, age: Millis, message: ToPresence) {
        match message {
            ToPresence::Probe { id, .. } if self.cx.has_just_woken() => {
                _ = self.held_probes.insert(id, (from, message))
            }
            ToPresence::Probe { id, token, players } => self.answer_probe(from, id, token, players),
            ToPresence::Update { id, head, now, delay, news, origin } => {
                let update =
                    Update { head, time: now, delay: delay + age, news: &news, origin, age };
                self.subscriptions.on_update(&mut self.cx, from, id, update)
            }
            ToPresence::ReportReply(reply) => {
                self.subscriptions.on_report_reply(&mut self.cx, from, age, &reply)
            }
            ToPresence::Unsubscribed { id } => self.subscriptions.report(&mut self.cx, id),
            ToPresence::Unknown { id } => {
                for caller in self.subscriptions.on_unknown_match(&mut self.cx, id) {
                    self.sessions.show_archived(&mut self.cx, caller, id);
                }
            }
            ToPresence::CommandResult { id, request, refusal } => {
                self.subscriptions.on_command_result(&mut self.cx, id, request, refusal)
            }
            ToPresence::LobbyResult { player, request, answer } => {
                self.sessions.finish_command(&mut self.cx, player, request, answer)
            }
            ToPresence::RematchOffered { player, id } => {
                self.sessions.offer_rematch(&mut self.cx, player, id)
            }
            ToPresence::RematchDeclined { player, id, withdrawn } => {
                self.sessions.decline_rematch(&mut self.cx, player, id, withdrawn)
            }
            ToPresence::Notify { player, message } => {
                self.sessions.notify(&mut self.cx, player, &message)
            }
            ToPresence::Revised { player } => self.sessions.recheck(&mut self.cx, player),
            ToPresence::ArchivedView { player, request, view } => {
                self.sessions.finish_with_view(&mut self.cx, player, request, view)
            }
        }
    }

    /// Subscribes the players' sockets to the match, which is how they learn that it has started,
    /// and then reports to the owner.
    fn answer_probe(&mut self, from: NodeId, id: MatchId, token: u64, players: BySeat<PlayerId>) {
        let now = self.cx.now();
        for player in players.0 {
            // An owner that has been replaced may ask about a match that has since ended.
            let sockets = self
                .sessions
                .sockets_of(&self.cx.sockets, player)
                .filter(|(_, socket)| socket.finished != Some(id));
            let sockets: Vec<_> =
                sockets.map(|(id, socket)| (id, socket.is_welcomed(), socket.since)).collect();
            for &(socket, ..) in sockets.iter().filter(|(_, is_welcomed, _)| *is_welcomed) {
                self.subscriptions.attach(&mut self.cx, socket, player, id, Some(players), now);
            }
            if sockets.iter().any(|(_, is_welcomed, _)| !is_welcomed) {
                self.sessions.recheck(&mut self.cx, player);
                // The player's welcome is held up by the store. We leave the probe unanswered, since
                // an answer would say that they are away.
                if sockets
                    .iter()
                    .all(|&(_, is_welcomed, since)| !is_welcomed && now - since > NOTICEABLE)
                {
                    return;
                }
            }
        }
        self.subscriptions.answer_probe(&mut self.cx, from, id, token, now);
    }

    fn queue_rechecks(&mut self) {
        let is_playing = |player, socket: &_| self.subscriptions.is_playing(player, socket);
        self.sessions.queue_rechecks(&self.cx.sockets, is_playing);
    }
}
