//! One match, as this node knows it.

use picas_cluster::{Node, NodeId};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::{Action, BySeat, Cause, Millis, Phase, Seat, Timing};
use picas_schema::message::{
    ClockReading, LastSeen, MatchMessage, NOTICEABLE, PlayerCommand, PresenceReport, RequestId,
    ToMatch,
};
use picas_store::Head;
use tokio::time::Instant;

use super::delivery::GuessTimer;
use crate::clock::SeatClock;
use crate::socket::{Caller, SocketId};

/// Who views a match through this node, what we last heard of it, and what its owner has yet to answer.
pub struct Subscription {
    pub id: MatchId,
    /// This is `None` while all viewers came by `watch` and the owner has not answered yet.
    pub players: Option<BySeat<PlayerId>>,
    pub viewers: Vec<Viewer>,
    pub seats: BySeat<SeatClock>,
    pub last_update: Option<LastUpdate>,
    pub pending: Vec<PendingCommand>,
    /// `watch` commands that wait for their view, and since when.
    pub watches: Vec<(Caller, Instant)>,
    /// The version of the report that is unanswered.
    pub unanswered: Option<u64>,
    /// When that report was first sent.
    pub reported: Instant,
    /// Whether a report is queued, to be sent at one of the next ticks.
    pub is_queued: bool,
    /// Whether a player has more time left by our count than by the owner's. Their next move will
    /// tell the owner so. If that move is long in coming, a report will.
    pub is_ahead: bool,
    /// The earliest instant of anything that this node knows and the owner may not have received.
    pub unconfirmed_since: Option<Instant>,
    /// The owner that we last wrote to, and when.
    pub owner: Option<NodeId>,
    pub sent: Instant,
    /// The node that last sent us a probe about the match. It may be a new owner that we have not
    /// heard of yet.
    pub asked_by: Option<NodeId>,
}

/// A socket that plays or watches the match.
pub struct Viewer {
    pub socket: SocketId,
    pub player: PlayerId,
    /// Events are only sent to a socket that has had a view, since they are changes to that view.
    pub has_view: bool,
}

/// The latest state that the match's owner sent us.
#[derive(Clone, Copy)]
pub struct LastUpdate {
    pub head: Head,
    pub by: NodeId,
    pub timing: Timing,
    /// The match time at which `timing` held.
    pub time: Millis,
    /// One of our instants, and a lower bound for the match time then. We count on from this pair.
    pub anchor: (Instant, Millis),
}

impl LastUpdate {
    /// The match's time, by this node's count.
    pub fn time_at(&self, instant: Instant) -> Millis {
        self.anchor.1 + (instant - self.anchor.0).into()
    }

    /// The anchor to keep after a message that gives the match time as `time`. If that is behind our
    /// own count, the message was only delayed, so the old anchor is the better one.
    pub fn next_anchor(&self, from: NodeId, time: Millis, instant: Instant) -> (Instant, Millis) {
        if from == self.by && time < self.time_at(instant) { self.anchor } else { (instant, time) }
    }
}

/// A player's command that the owner has not answered. Each repeat carries the clock reading from
/// when the command arrived, so the player is not charged for the retries.
pub struct PendingCommand {
    pub request: RequestId,
    pub player: PlayerId,
    pub action: Action,
    pub reading: Option<ClockReading>,
    pub arrived: Instant,
    /// Who waits for the answer, and since when. A client's repeat of the command is added here.
    pub callers: Vec<(Caller, Instant)>,
    /// Whether it has yet to be sent, because its player guesses too fast.
    pub is_held: bool,
    /// Only a guess that is not held has a timer.
    pub timer: Option<GuessTimer>,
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

    /// Whether this node has a player of the match, or a command of one, and not only spectators.
    pub fn has_players(&self) -> bool {
        !self.pending.is_empty() || self.seats.0.iter().any(|seat| !seat.is_absent())
    }

    /// Whether the owner has yet to receive or answer something.
    pub fn is_waiting(&self) -> bool {
        self.unanswered.is_some() || !self.pending.is_empty() || self.is_ahead
    }

    /// Notes that a new report is about to be sent. It replaces any that is unanswered or queued.
    pub fn begin_report(&mut self, version: u64) {
        (self.unanswered, self.is_queued, self.reported) = (Some(version), false, Instant::now());
        self.note_unconfirmed(self.reported);
    }

    pub fn note_unconfirmed(&mut self, since: Instant) {
        self.unconfirmed_since =
            Some(self.unconfirmed_since.map_or(since, |known| known.min(since)));
    }

    /// How much more time a player has left by our count than by the owner's, if the difference is
    /// more than latency can explain.
    pub fn lead(&self, instant: Instant, now: Millis) -> Option<Millis> {
        let last_update = self.last_update.as_ref()?;
        let lead = |seat| {
            let counted =
                last_update.timing.clocks[seat] - (last_update.time_at(instant) - last_update.time);
            Some(self.seats[seat].reading(now)?.left - counted)
        };
        // The threshold is twice the least delay that the owner credits. Any lead that we report is
        // therefore credited, and is not reported again and again.
        Seat::BOTH.into_iter().filter_map(lead).max().filter(|&lead| lead > NOTICEABLE + NOTICEABLE)
    }

    /// Updates the seats' clocks from a state that is being sent to the players. If it starts a
    /// player's turn, their `unseen` time is added to their clock.
    pub fn relay(&mut self, last_update: LastUpdate, unseen: BySeat<Millis>, now: Millis) {
        let Timing { running, move_numbers, clocks, .. } = last_update.timing;
        for seat in Seat::BOTH {
            let reading = running[seat].then_some(ClockReading {
                move_number: move_numbers[seat],
                left: clocks[seat] + unseen[seat],
            });
            self.seats[seat].relay(reading, now);
        }
        // A move that arrived before we sent the player their turn took them no time. It gets the
        // reading from the start of the turn.
        for pending in self.pending.iter_mut().filter(|pending| pending.reading.is_none()) {
            let seat = self.players.and_then(|players| players.find(|&id| id == pending.player));
            pending.reading = seat.and_then(|seat| self.seats[seat].reading(now));
        }
        self.last_update = Some(last_update);
    }

    /// Sends all that is unanswered. Commands go before the report, so that an owner which has the
    /// report knows that no earlier command is still on its way.
    pub fn send(&self, node: &Node, to: NodeId, probe: Option<u64>, now: Millis) {
        // Only a deadline or a departure depends on a guess that is held.
        let is_due = |pending: &&PendingCommand| {
            let is_here =
                self.seat_of(pending.player).is_some_and(|seat| self.seats[seat].is_connected());
            !pending.is_held || probe.is_some() || !is_here
        };
        self.pending.iter().filter(is_due).for_each(|pending| self.send_command(node, to, pending));
        if let Some(version) = self.unanswered {
            let report = PresenceReport {
                version,
                probe,
                seen: self.last_update.map(|last_update| {
                    let now = last_update.time_at(Instant::now());
                    let since_owner_heard =
                        node.heard(last_update.by).map_or(now, |heard| heard.elapsed().into());
                    LastSeen { head: last_update.head, now, since_owner_heard }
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

    pub fn send_command(&self, node: &Node, to: NodeId, pending: &PendingCommand) {
        let command = PlayerCommand {
            request: pending.request,
            player: pending.player,
            action: pending.action.clone(),
            held: pending.arrived.elapsed().into(),
            reading: pending.reading,
            seen: self.last_update.map(|last_update| last_update.head),
            origin: pending.timer.as_ref().map(|timer| timer.origin.clone()),
        };
        node.send(to, &ToMatch { id: self.id, payload: MatchMessage::PlayerCommand(command) });
    }
}

/// Why this node is sending its players elsewhere, if it is.
pub fn closing_cause(node: &Node) -> Option<Cause> {
    node.is_draining().then(|| if node.is_degraded() { Cause::Reconnect } else { Cause::Drain })
}
