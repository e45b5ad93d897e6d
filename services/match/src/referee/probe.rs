//! A question to the presence nodes of one match's players. Nothing is decided while it is open.

use picas_cluster::NodeId;
use picas_rules::Millis;

use super::Environment;
use super::inbox::Inbox;

/// How long a node has to answer. Time in which this node is down does not count.
const PATIENCE: Millis = Millis(3_000);

/// The same when a player has come in through another node, and is waiting to play.
const NEWCOMER_PATIENCE: Millis = Millis(500);

/// The pause before a probe that was lost is sent again.
const REPEAT_AFTER: Millis = Millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Who is connected, and what time it is, in a match that is new to this actor.
    Recovery,
    /// Whether anything that happened before the probe began is still on its way.
    Deadline,
    /// Whether a player who has come in through another node has lost their old one.
    Newcomer,
}

/// Instants are on the node's clock.
pub struct Probe {
    pub purpose: Purpose,
    pub token: u64,
    pub began: Millis,
    /// The nodes that have not answered, dead ones included.
    pub silent: Vec<NodeId>,
    /// The directory has been asked for more nodes, and has not answered.
    pub awaits_directory: bool,
    asked: Vec<NodeId>,
    last_sent: Option<Millis>,
}

impl Probe {
    pub fn new(purpose: Purpose, token: u64, began: Millis) -> Self {
        let (silent, asked) = Default::default();
        Self { purpose, token, began, silent, awaits_directory: false, asked, last_sent: None }
    }

    /// Asks these nodes too, unless they have been asked.
    pub fn include(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        for node in nodes {
            if !self.asked.contains(&node) {
                self.asked.push(node);
                self.silent.push(node);
                self.last_sent = None;
            }
        }
    }

    /// Takes in the answers, and calls `send` for each node that is to be asked now. Returns when to
    /// look again, or `None` once the probe is over.
    pub fn poll(
        &mut self,
        env: &dyn Environment,
        inbox: &mut Inbox,
        send: impl FnMut(NodeId),
    ) -> Option<Millis> {
        if let Some(listed) = inbox.listed.take() {
            self.awaits_directory = false;
            self.include(listed);
        }
        let has_answered =
            |node| inbox.report_from(node).is_some_and(|it| it.probe == Some(self.token));
        self.silent.retain(|&node| !has_answered(node));
        let awaited = || self.silent.iter().copied().filter(|&node| env.is_alive(node));

        let now = env.now();
        let patience = if self.purpose == Purpose::Newcomer { NEWCOMER_PATIENCE } else { PATIENCE };
        let left = patience - (now - self.began - env.downtime_since(self.began));
        if !self.awaits_directory && (awaited().next().is_none() || left <= Millis::ZERO) {
            // An answer was sent after the question, however slow the link seems to be.
            let answers = inbox.reports.iter_mut().filter(|it| it.body.probe == Some(self.token));
            answers.for_each(|answer| answer.sent = answer.sent.max(self.began));
            return None;
        }
        // We repeat only once a later batch is acknowledged, which proves that the probe was lost.
        let is_lost =
            |sent| now - sent >= REPEAT_AFTER && awaited().any(|node| env.has_received(node, sent));
        if self.last_sent.is_none_or(is_lost) {
            awaited().for_each(send);
            self.last_sent = Some(now);
        }
        Some(now + if left > Millis::ZERO { left.min(REPEAT_AFTER) } else { REPEAT_AFTER })
    }
}
