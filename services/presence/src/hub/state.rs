//! The node's state, and the opening and closing of sockets.

use std::rc::Rc;

use picas_cluster::{Node, NodeId};
use picas_protocol::{Failure, MatchId};
use picas_rules::Cause;
use picas_runtime::limit::ClientAddress;
use picas_schema::message::ToPresence;
use picas_schema::stats::NodeStats;
use rustc_hash::FxHashMap;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::context::NodeContext;
use crate::metrics;
use crate::session::{Sessions, SpawnStoreTask};
use crate::settings::Settings;
use crate::socket::{CloseReason, Cost, SocketId};
use crate::subscription::Subscriptions;

/// Thousands of players may connect at once. If all their calls were queued for the store, heartbeats
/// and messages would wait behind them, and the node would take itself for cut off.
const STORE_OPS_AT_ONCE: usize = 128;

/// Owns all the state of a presence node, and passes each event to the features that it concerns.
pub struct Hub {
    pub cx: NodeContext,
    pub(super) settings: Settings,
    pub(super) sessions: Sessions,
    pub(super) subscriptions: Subscriptions,
    /// Probes that came just after a long stall, the latest for each match. They are answered once
    /// we have read from the sockets, and so know which are still open.
    pub(super) held_probes: FxHashMap<MatchId, (NodeId, ToPresence)>,
    /// The turns at the store that the sessions' tasks take.
    pub(super) store_turns: Rc<Semaphore>,
    /// Calls that have failed take these instead, so that one faulty primary does not hold up the others.
    pub(super) retry_turns: Rc<Semaphore>,
    pub(super) ticks: u64,
    /// The tick at which the unanswered matches are next looked through.
    pub(super) next_scan_tick: u64,
    pub(super) last_tick: Instant,
    /// How many sockets are closed at each tick, once the node is draining.
    pub(super) drain_pace: Option<usize>,
    /// How many are closed at each tick while the node is degraded.
    pub(super) shed_pace: usize,
}

impl Hub {
    pub fn new(node: Node, settings: Settings, spawn_store_task: SpawnStoreTask) -> Self {
        Self {
            cx: NodeContext::new(node, settings.max_sockets),
            settings,
            sessions: Sessions::new(spawn_store_task),
            subscriptions: Subscriptions::default(),
            held_probes: FxHashMap::default(),
            store_turns: Rc::new(Semaphore::new(STORE_OPS_AT_ONCE)),
            retry_turns: Rc::new(Semaphore::new(STORE_OPS_AT_ONCE)),
            ticks: 0,
            next_scan_tick: 0,
            last_tick: Instant::now(),
            drain_pace: None,
            shed_pace: 0,
        }
    }

    pub fn stats(&self) -> NodeStats {
        NodeStats { online: self.sessions.len() as u64, ..NodeStats::default() }
    }

    pub fn awaits_any_owner(&self) -> bool {
        self.subscriptions.awaits_any_owner(&self.cx.node)
    }

    /// Decides whether a WebSocket handshake may proceed.
    pub fn admit_socket(&self, client: ClientAddress) -> Result<(), Failure> {
        if self.cx.is_open() { self.cx.sockets.admit(client) } else { Err(Failure::unavailable()) }
    }

    /// Counts a frame against its socket's rate, and closes a socket that keeps exceeding it.
    pub fn count_frame(&mut self, id: SocketId, cost: Cost) -> Result<(), Failure> {
        let now = self.cx.now();
        let counted = self.cx.sockets.count_frame(id, cost, now);
        if counted.is_err() && self.cx.sockets.is_flooding(id) {
            self.close_socket(id, CloseReason::Flooding);
        }
        counted
    }

    pub fn close_socket(&mut self, id: SocketId, why: CloseReason) {
        let Some(socket) = self.cx.sockets.get(id) else { return };
        let (code, reason, label, cause) = why.details();
        socket.sink.close(code, reason);
        metrics::CLOSED.with_label_values(&[label]).inc();
        let player = socket.player().map(|player| player.id.as_str());
        tracing::debug!(player, node = %self.cx.node.id(), reason = label, "socket closed");
        self.remove_socket(id, cause);
    }

    /// Handles the end of a connection. If we have just resumed from a long stall, the client
    /// probably gave up on us, so that counts as our fault.
    pub fn closed(&mut self, id: SocketId) {
        let cause = self.cx.has_just_woken().then_some(Cause::Reconnect);
        self.remove_socket(id, cause);
    }

    /// There is a `cause` if the socket's end is our fault.
    fn remove_socket(&mut self, id: SocketId, cause: Option<Cause>) {
        let Some(socket) = self.cx.sockets.remove(id) else { return };
        for &subscribed in &socket.subscriptions {
            self.subscriptions.detach(&mut self.cx, id, subscribed, cause);
        }
        if let Some(player) = socket.player() {
            self.sessions.remove_socket(&mut self.cx, player.id, id);
        }
    }
}
