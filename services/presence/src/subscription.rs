//! All that this node keeps of one match: who views it, what it has seen, and what is unanswered.

use picas_cluster::{Node, NodeId};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::{Action, BySeat, Cause, Millis, Phase, Seat, Timing};
use picas_schema::message::{
    ClockReading, LastSeen, MatchMessage, NOTICEABLE, PlayerCommand, PresenceReport, RequestId,
    ToMatch,
};
use picas_store::Head;
use tokio::time::Instant;

use crate::clock::SeatClock;
use crate::hub::socket::{Caller, SocketId};

pub struct Subscription {
    pub id: MatchId,
    /// Unknown while the only viewers came by `watch` and the match has not answered.
    pub players: Option<BySeat<PlayerId>>,
    pub viewers: Vec<Viewer>,
    pub seats: BySeat<SeatClock>,
    pub last_update: Option<LastUpdate>,
    pub pending: Vec<Pending>,
    /// `watch` commands that wait for their view, and since when.
    pub watches: Vec<(Caller, Instant)>,
    /// The version of the report that is unanswered.
    pub unanswered: Option<u64>,
    /// When that report was first sent.
    pub reported: Instant,
    /// It waits for its turn to report.
    pub is_queued: bool,
    /// A player has more time here than the match thinks. Their move will say so, and if it is long
    /// in coming, a report will.
    pub is_ahead: bool,
    /// Since when the match may have lacked something that this node knows.
    pub unconfirmed_since: Option<Instant>,
    /// The owner that we last wrote to, and when.
    pub owner: Option<NodeId>,
    pub sent: Instant,
    /// The node that last asked about the match, which may have taken it over before we know.
    pub asked_by: Option<NodeId>,
}

pub struct Viewer {
    pub socket: SocketId,
    pub player: PlayerId,
    /// Events go only to those who have had a view.
    pub has_view: bool,
}

/// The latest word from the match.
#[derive(Clone, Copy)]
pub struct LastUpdate {
    pub head: Head,
    pub by: NodeId,
    pub timing: Timing,
    /// The match's time in `timing`.
    pub time: Millis,
    /// An instant, and the least that the match's time can have been then.
    pub anchor: (Instant, Millis),
}

impl LastUpdate {
    /// The match's time, by this node's count.
    fn time_at(&self, instant: Instant) -> Millis {
        self.anchor.1 + (instant - self.anchor.0).into()
    }

    /// The anchor to keep after a message that says `time`. One that came late tells nothing new.
    pub fn next_anchor(&self, from: NodeId, time: Millis, instant: Instant) -> (Instant, Millis) {
        if from == self.by && time < self.time_at(instant) { self.anchor } else { (instant, time) }
    }
}

/// A command that is sent again until it is answered, always with the stamp that it first got.
pub struct Pending {
    pub request: RequestId,
    pub player: PlayerId,
    pub action: Action,
    pub reading: Option<ClockReading>,
    pub arrived: Instant,
    /// Who waits for the answer, and since when. A client's repeats join the original.
    pub callers: Vec<(Caller, Instant)>,
}

impl Subscription {
    pub fn new(id: MatchId) -> Self {
        Self {
            id,
            players: None,
            viewers: Vec::new(),
            seats: BySeat::default(),
            last_update: None,
            pending: Vec::new(),
            watches: Vec::new(),
            unanswered: None,
            reported: Instant::now(),
            is_queued: false,
            is_ahead: false,
            unconfirmed_since: None,
            owner: None,
            sent: Instant::now(),
            asked_by: None,
        }
    }

    pub fn seat_of(&self, player: PlayerId) -> Option<Seat> {
        self.players?.find(|&seated| seated == player)
    }

    pub fn has_ended(&self) -> bool {
        self.last_update.is_some_and(|last_update| last_update.timing.phase == Phase::Ended)
    }

    /// Whether this node has anything to say of a player, rather than of spectators alone.
    pub fn has_players(&self) -> bool {
        !self.pending.is_empty() || self.seats.0.iter().any(|seat| !seat.is_absent())
    }

    pub fn is_waiting(&self) -> bool {
        self.unanswered.is_some() || !self.pending.is_empty() || self.is_ahead
    }

    /// A new report is about to be sent, in place of any that is unanswered or queued.
    pub fn begin_report(&mut self, version: u64) {
        (self.unanswered, self.is_queued, self.reported) = (Some(version), false, Instant::now());
        self.note_unconfirmed(self.reported);
    }

    pub fn note_unconfirmed(&mut self, since: Instant) {
        self.unconfirmed_since =
            Some(self.unconfirmed_since.map_or(since, |known| known.min(since)));
    }

    /// By how much a player's clock here is ahead of the match's, if that is more than latency.
    pub fn lead(&self, instant: Instant, now: Millis) -> Option<Millis> {
        let last_update = self.last_update.as_ref()?;
        let lead = |seat| {
            let counted =
                last_update.timing.clocks[seat] - (last_update.time_at(instant) - last_update.time);
            Some(self.seats[seat].reading(now)?.left - counted)
        };
        // Twice the delay for which the match gives time back, so that a report is sure to close it.
        Seat::BOTH.into_iter().filter_map(lead).max().filter(|&lead| lead > NOTICEABLE + NOTICEABLE)
    }

    /// Takes in where the match stands, as it is relayed to the players. A turn that is new to one of
    /// them starts with their `unseen` time added.
    pub fn relay(&mut self, last_update: LastUpdate, unseen: BySeat<Millis>, now: Millis) {
        let Timing { running, move_numbers, clocks, .. } = last_update.timing;
        for seat in Seat::BOTH {
            let reading = running[seat].then_some(ClockReading {
                move_number: move_numbers[seat],
                left: clocks[seat] + unseen[seat],
            });
            self.seats[seat].relay(reading, now);
        }
        // A move that came before its turn was sent took no time, however long it is on its way.
        for pending in self.pending.iter_mut().filter(|pending| pending.reading.is_none()) {
            let seat = self.players.and_then(|players| players.find(|&id| id == pending.player));
            pending.reading = seat.and_then(|seat| self.seats[seat].reading(now));
        }
        self.last_update = Some(last_update);
    }

    /// Sends all that is unanswered. Commands go first, so that a report vouches that none is left behind.
    pub fn send(&self, node: &Node, to: NodeId, probe: Option<u64>, now: Millis) {
        self.pending.iter().for_each(|pending| self.send_command(node, to, pending));
        if let Some(version) = self.unanswered {
            let report = PresenceReport {
                version,
                probe,
                seen: self.last_update.map(|last_update| {
                    let now = last_update.time_at(Instant::now());
                    let orphaned =
                        node.heard(last_update.by).map_or(now, |heard| heard.elapsed().into());
                    LastSeen { head: last_update.head, now, orphaned }
                }),
                seats: BySeat::from_fn(|seat| self.seats[seat].presence(now)),
                admitted: Some(BySeat::from_fn(|seat| self.seats[seat].admitted)),
                spectators: self.viewers.iter().any(|viewer| self.seat_of(viewer.player).is_none()),
                wants_views: self.viewers.iter().any(|viewer| !viewer.has_view),
                closing: closing_cause(node),
            };
            node.send(to, &ToMatch { id: self.id, payload: MatchMessage::Report(report) });
        }
    }

    pub fn send_command(&self, node: &Node, to: NodeId, pending: &Pending) {
        let command = PlayerCommand {
            request: pending.request,
            player: pending.player,
            action: pending.action.clone(),
            held: pending.arrived.elapsed().into(),
            reading: pending.reading,
            seen: self.last_update.map(|last_update| last_update.head),
        };
        node.send(to, &ToMatch { id: self.id, payload: MatchMessage::PlayerCommand(command) });
    }
}

/// Why this node is sending its players elsewhere, if it is.
pub fn closing_cause(node: &Node) -> Option<Cause> {
    node.is_draining().then(|| if node.is_degraded() { Cause::Reconnect } else { Cause::Drain })
}
