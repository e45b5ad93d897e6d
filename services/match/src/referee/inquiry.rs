use std::time::Duration;

use picas_cluster::message::ToPresence;
use picas_cluster::{Node, NodeId};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::{BySeat, Millis};
use rand::RngExt;
use tokio::time::Instant;

use super::mail::Tray;

/// The pause before a probe is sent again.
const REPEAT_AFTER: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Who is connected, and what time it is, for a match that is new to this actor.
    TakeUp,
    /// Whether anything from before this instant of the match is still on its way.
    Deadline(Millis),
    /// Whether a player who has come in through another node lost their old one.
    Newcomer,
}

/// A question to presence nodes. The match decides nothing until each has answered or died.
pub struct Inquiry {
    pub purpose: Purpose,
    /// Those that have not answered.
    pub silent: Vec<NodeId>,
    pub ask_at: Instant,
    asked: Vec<NodeId>,
    token: u64,
    last_asked: Option<Instant>,
}

impl Inquiry {
    pub fn new(node: &Node, purpose: Purpose, nodes: Vec<NodeId>, now: Instant) -> Self {
        let (silent, asked) = Default::default();
        let mut inquiry = Self {
            purpose,
            silent,
            ask_at: now,
            asked,
            token: node.rng().random(),
            last_asked: None,
        };
        inquiry.include(nodes, now);
        inquiry
    }

    /// Asks these nodes too, unless they have been asked.
    pub fn include(&mut self, nodes: Vec<NodeId>, now: Instant) {
        for node in nodes {
            if !self.asked.contains(&node) {
                self.asked.push(node);
                self.silent.push(node);
                (self.ask_at, self.last_asked) = (now, None);
            }
        }
    }

    /// Asks again if it is time. Returns whether the inquiry is over.
    pub fn pursue(
        &mut self,
        node: &Node,
        id: MatchId,
        players: BySeat<PlayerId>,
        tray: &Tray,
        now: Instant,
    ) -> bool {
        let answered = |peer| {
            tray.reports.iter().any(|it| it.from == peer && it.body.probe == Some(self.token))
        };
        self.silent.retain(|&peer| node.is_alive(peer) && !answered(peer));
        if now >= self.ask_at {
            // A newcomer is waiting to play, so their old node gets one chance.
            if self.last_asked.is_some() && self.purpose == Purpose::Newcomer {
                return true;
            }
            let is_due = |&peer| self.last_asked.is_none_or(|at| node.has_got_through(peer, at));
            if self.silent.iter().any(is_due) {
                for &peer in &self.silent {
                    node.send(peer, &ToPresence::Probe { id, token: self.token, players });
                }
                self.last_asked = Some(now);
            }
            self.ask_at = now + REPEAT_AFTER;
        }
        self.silent.is_empty()
    }
}
