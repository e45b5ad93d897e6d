//! The node's state, and all that it decides. It lives on one thread and never waits.

mod command;
mod limits;
mod lobby_command;
mod matches;
mod relay;
mod session;
pub mod socket;
mod upkeep;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use picas_cluster::{Node, NodeId, Role, Signal};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::Millis;
use picas_schema::message::ToPresence;
use picas_schema::stats::NodeStats;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use self::limits::Limits;
use self::session::Session;
use self::socket::{Socket, SocketId, Sockets};
use crate::Settings;
use crate::clock::FairClock;
use crate::subscription::Subscription;

/// The pause before anything unanswered is sent again. A change of owner or a bus gap calls for a resync instead.
const RESEND_AFTER: Duration = Duration::from_millis(700);

/// How long a peer is left to answer what is known to have got through.
const ANSWERED_WITHIN: Duration = Duration::from_millis(300);

/// After this a command is answered `unavailable`. It is longer than a crash takeover or a failover.
const GIVE_UP_AFTER: Duration = Duration::from_secs(8);

pub struct Hub {
    /// For the tasks that it starts.
    this: Weak<RefCell<Hub>>,
    pub node: Node,
    settings: Settings,
    limits: Limits,
    clock: FairClock,
    sockets: Sockets,
    sessions: FxHashMap<PlayerId, Session>,
    subscriptions: FxHashMap<MatchId, Subscription>,
    /// Matches and players with something unanswered.
    waiting_subscriptions: FxHashSet<MatchId>,
    waiting_sessions: FxHashSet<PlayerId>,
    /// Matches that are to be told how things stand, a few at each tick.
    to_report: VecDeque<MatchId>,
    reports_left: usize,
    /// Each match's latest probe, if it came just after a long stall. It is answered once the sockets are read.
    held_probes: FxHashMap<MatchId, (NodeId, ToPresence)>,
    /// Players whose directory entry and seat are to be checked again, a few at each tick.
    to_recheck: VecDeque<PlayerId>,
    /// Numbers sockets, requests and reports.
    counter: u64,
    ticks: u64,
    last_tick: Instant,
    /// How many players are sent elsewhere at each tick, once the node drains.
    drain_pace: Option<usize>,
    /// The same while it is degraded.
    shed_pace: usize,
}

impl Hub {
    pub fn new(node: Node, settings: Settings) -> Rc<RefCell<Self>> {
        Rc::new_cyclic(|this| {
            RefCell::new(Self {
                this: this.clone(),
                node,
                limits: Limits::new(settings.max_sockets),
                settings,
                clock: FairClock::new(Instant::now()),
                sockets: Sockets::default(),
                sessions: FxHashMap::default(),
                subscriptions: FxHashMap::default(),
                waiting_subscriptions: FxHashSet::default(),
                waiting_sessions: FxHashSet::default(),
                to_report: VecDeque::new(),
                reports_left: 0,
                held_probes: FxHashMap::default(),
                to_recheck: VecDeque::new(),
                counter: 0,
                ticks: 0,
                last_tick: Instant::now(),
                drain_pace: None,
                shed_pace: 0,
            })
        })
    }

    pub fn handle(&mut self, signal: Signal<ToPresence>) {
        let now = Instant::now();
        match signal {
            Signal::Message { from, age, message } => self.read(from, age.into(), message),
            Signal::Gap { peer, since } => {
                // The node that last spoke for a match may know better than we do who owns it.
                self.resync(since.unwrap_or(now), |subscription, _| {
                    subscription.owner == Some(peer)
                        || subscription
                            .last_update
                            .is_some_and(|last_update| last_update.by == peer)
                });
                if since.is_some() {
                    self.confirm_to_owners(now);
                    self.recheck_sessions(false);
                }
            }
            Signal::Lost(peer) if peer.role() == Role::Lobby => self.resend_lobby_commands(true),
            Signal::Lost(_) => {}
            Signal::Placed => self.resync(now, |subscription, node| {
                subscription.owner != node.owner(subscription.id.as_str())
            }),
            // What was lost is sent again once a later batch is acknowledged. To send it now
            // would repeat what is merely queued, on a node that was slow because of its queue.
            Signal::Recovered { .. } => {}
            Signal::StoreInDoubt => {
                self.resync(now, |_, _| true);
                self.resend_lobby_commands(true);
                self.recheck_sessions(true);
            }
        }
    }

    fn read(&mut self, from: NodeId, age: Millis, message: ToPresence) {
        match message {
            ToPresence::Probe { id, .. } if self.has_just_woken() => {
                _ = self.held_probes.insert(id, (from, message))
            }
            ToPresence::Probe { id, token, players } => self.answer_probe(from, id, token, players),
            ToPresence::Update { id, head, now, delay, news } => {
                self.take_update(from, id, head, now, delay + age, &news)
            }
            ToPresence::Synced(synced) => self.take_sync(from, age, &synced),
            ToPresence::Unsubscribed { id } => self.report(id),
            ToPresence::Unknown { id } => self.take_unknown_match(id),
            ToPresence::CommandResult { id, request, refusal } => {
                self.take_command_result(id, request, refusal)
            }
            ToPresence::LobbyResult { player, request, answer } => {
                self.finish_lobby_command(player, request, answer)
            }
            ToPresence::RematchOffered { player, id } => self.offer_rematch(player, id),
            ToPresence::RematchDeclined { player, id } => self.decline_rematch(player, id),
            ToPresence::Revised { player } => self.recheck(player),
            ToPresence::ArchivedView { player, request, view } => {
                self.finish_recall(player, request, view)
            }
        }
    }

    pub fn stats(&self) -> NodeStats {
        NodeStats { online: self.sessions.len() as u64, ..NodeStats::default() }
    }

    /// Whether what was sent to this peer should have been answered by now.
    fn is_overdue(&self, peer: Option<NodeId>, sent: Instant, now: Instant) -> bool {
        now - sent > RESEND_AFTER
            && peer.is_none_or(|peer| self.node.has_acknowledged(peer, sent + ANSWERED_WITHIN))
    }

    fn fair_now(&mut self) -> Millis {
        self.clock.read(Instant::now())
    }

    /// If so, a socket that seems open may have been closed long ago, and matches must not be told of it.
    fn has_just_woken(&mut self) -> bool {
        self.clock.has_just_woken(Instant::now())
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn sockets_of(&self, player: PlayerId) -> impl Iterator<Item = (SocketId, &Socket)> {
        let ids = self.sessions.get(&player).map_or(&[][..], |session| &session.sockets);
        ids.iter().filter_map(|id| Some((*id, self.sockets.0.get(id)?)))
    }
}
