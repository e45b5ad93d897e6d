//! All that this node keeps of one match: who views it, what it has seen, and what is unanswered.

use picas_cluster::message::{Act, Mail, Reading, Report, RequestId, Seen, ToMatch};
use picas_cluster::store::Head;
use picas_cluster::{Node, NodeId};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::{Action, BySeat, Millis, Phase, Seat, Timing};
use tokio::time::Instant;

use crate::hub::socket::{Caller, SocketId};
use crate::seat::SeatWatch;

pub struct Follow {
    pub id: MatchId,
    /// Unknown while the only viewers came by `watch` and the match has not answered.
    pub players: Option<BySeat<PlayerId>>,
    pub viewers: Vec<Viewer>,
    pub seats: BySeat<SeatWatch>,
    pub told: Option<Told>,
    pub pending: Vec<Pending>,
    /// `watch` commands that wait for their view, and since when.
    pub watches: Vec<(Caller, Instant)>,
    /// The version of the report that is unanswered.
    pub unanswered: Option<u64>,
    /// It waits for its turn to report.
    pub is_queued: bool,
    /// The owner that we last wrote to, and when.
    pub owner: Option<NodeId>,
    pub sent: Instant,
}

pub struct Viewer {
    pub socket: SocketId,
    pub player: PlayerId,
    /// Events go only to those who have had a view.
    pub has_view: bool,
}

/// The latest word from the match.
#[derive(Clone, Copy)]
pub struct Told {
    pub head: Head,
    pub by: NodeId,
    /// The match's time less the fair clock's.
    pub offset: Millis,
    pub timing: Timing,
}

/// A command that is sent again until it is answered, always with the stamp that it first got.
pub struct Pending {
    pub request: RequestId,
    pub player: PlayerId,
    pub action: Action,
    pub reading: Option<Reading>,
    pub arrived: Instant,
    /// Who waits for the answer, and since when. A client's repeats join the original.
    pub callers: Vec<(Caller, Instant)>,
}

impl Follow {
    pub fn new(id: MatchId) -> Self {
        Self {
            id,
            players: None,
            viewers: Vec::new(),
            seats: BySeat::default(),
            told: None,
            pending: Vec::new(),
            watches: Vec::new(),
            unanswered: None,
            is_queued: false,
            owner: None,
            sent: Instant::now(),
        }
    }

    pub fn seat_of(&self, player: PlayerId) -> Option<Seat> {
        self.players?.find(|&seated| seated == player)
    }

    pub fn has_ended(&self) -> bool {
        self.told.is_some_and(|told| told.timing.phase == Phase::Ended)
    }

    pub fn is_waiting(&self) -> bool {
        self.unanswered.is_some() || !self.pending.is_empty()
    }

    /// Takes in where the match stands, as it is relayed to the players.
    pub fn relay(&mut self, told: Told, now: Millis) {
        let Timing { running, spells, clocks, .. } = told.timing;
        for seat in Seat::BOTH {
            let reading =
                running[seat].then_some(Reading { spell: spells[seat], left: clocks[seat] });
            self.seats[seat].relay(reading, now);
        }
        self.told = Some(told);
    }

    /// Sends all that is unanswered. Commands go first, so that a report vouches that none is left behind.
    pub fn send(&self, node: &Node, to: NodeId, probe: Option<u64>, now: Millis) {
        self.pending.iter().for_each(|pending| self.send_act(node, to, pending));
        if let Some(version) = self.unanswered {
            let report = Report {
                version,
                probe,
                seen: self.told.map(|told| Seen {
                    head: told.head,
                    now: now + told.offset,
                    orphaned: node
                        .heard(told.by)
                        .map_or(now + told.offset, |heard| node.caught_up(heard).elapsed().into()),
                }),
                seats: BySeat::from_fn(|seat| self.seats[seat].attendance(now)),
                spectators: self.viewers.iter().any(|viewer| self.seat_of(viewer.player).is_none()),
                wants_views: self.viewers.iter().any(|viewer| !viewer.has_view),
            };
            node.send(to, &ToMatch { id: self.id, mail: Mail::Report(report) });
        }
    }

    pub fn send_act(&self, node: &Node, to: NodeId, pending: &Pending) {
        let act = Act {
            request: pending.request,
            player: pending.player,
            action: pending.action.clone(),
            held: pending.arrived.elapsed().into(),
            reading: pending.reading,
            seen: self.told.map(|told| told.head),
        };
        node.send(to, &ToMatch { id: self.id, mail: Mail::Act(act) });
    }
}
