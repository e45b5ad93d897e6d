//! The bounded queue of messages that wait for a match's referee.

use std::collections::VecDeque;
use std::ops::Range;

use picas_cluster::NodeId;
use picas_protocol::Player;
use picas_rules::Millis;
use picas_schema::message::{MatchMessage, PlayerCommand, PresenceReport, Query, RequestId};
use picas_store::Head;

/// A presence node holds at most 16 pending commands for a player, so this is enough for both
/// players on two nodes each.
const MAX_COMMANDS: usize = 64;

/// A lobby shares one query among all its HTTP requests for the same data, so few are ever waiting.
const MAX_QUERIES: usize = 256;

/// A message in the inbox, with its sender and its times.
pub struct Received<T> {
    pub from: NodeId,
    /// About when it was sent, on this node's clock.
    pub sent: Millis,
    pub arrived: Millis,
    pub body: T,
}

impl<T> Received<T> {
    /// Dates something that happened `ago` before this message was sent. The range runs from our
    /// best estimate to the latest possible instant.
    pub fn span_before(&self, ago: Millis) -> Range<Millis> {
        self.sent - ago..self.arrived - ago
    }
}

/// The messages that have arrived for a match, and that its referee has not handled yet.
#[derive(Default)]
pub struct Inbox {
    pub commands: VecDeque<Received<PlayerCommand>>,
    /// The latest report from each presence node.
    pub reports: Vec<Received<PresenceReport>>,
    pub queries: Vec<Received<(RequestId, Query)>>,
    /// The latest new name of each player. The actor applies these, as they decide nothing.
    pub renamed: Vec<Player>,
    /// Whether a lobby has called the match off.
    pub is_cancelled: bool,
    /// The answer to a [`super::Step::LookUp`].
    pub listed: Option<Vec<NodeId>>,
}

/// The inbox is full, and the message was dropped. Its sender will repeat it.
#[derive(Debug)]
pub struct Full;

impl Inbox {
    pub fn put(
        &mut self,
        from: NodeId,
        sent: Millis,
        arrived: Millis,
        payload: MatchMessage,
    ) -> Result<(), Full> {
        match payload {
            MatchMessage::Wake => {}
            MatchMessage::Cancel => self.is_cancelled = true,
            MatchMessage::Renamed(player) => {
                self.renamed.retain(|earlier| earlier.id != player.id);
                self.renamed.push(player);
            }
            MatchMessage::PlayerCommand(body) => {
                if !self
                    .commands
                    .iter()
                    .any(|command| (command.from, command.body.request) == (from, body.request))
                {
                    (self.commands.len() < MAX_COMMANDS).then_some(()).ok_or(Full)?;
                    self.commands.push_back(Received { from, sent, arrived, body });
                }
            }
            MatchMessage::Query { request, query } => {
                (self.queries.len() < MAX_QUERIES).then_some(()).ok_or(Full)?;
                self.queries.push(Received { from, sent, arrived, body: (request, query) });
            }
            MatchMessage::Report(mut body) => {
                if let Some(index) = self.reports.iter().position(|report| report.from == from) {
                    body.probe = body.probe.or(self.reports.remove(index).body.probe);
                }
                self.reports.push(Received { from, sent, arrived, body });
            }
        }
        Ok(())
    }

    pub fn report_from(&self, node: NodeId) -> Option<&PresenceReport> {
        self.reports.iter().find(|report| report.from == node).map(|report| &report.body)
    }

    /// The log entries that the senders of these messages say they last saw.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        let reported = self.reports.iter().filter_map(|report| Some(report.body.seen?.head));
        self.commands.iter().filter_map(|command| command.body.seen).chain(reported)
    }
}
