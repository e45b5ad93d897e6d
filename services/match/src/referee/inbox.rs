use std::collections::VecDeque;
use std::ops::Range;

use picas_cluster::NodeId;
use picas_rules::Millis;
use picas_schema::message::{MatchMessage, PlayerCommand, PresenceReport, Query, RequestId};
use picas_store::Head;

/// Two players have at most 16 commands each pending on a node.
const MAX_COMMANDS: usize = 64;

/// Each lobby asks once for all its callers, so few are ever waiting.
const MAX_QUERIES: usize = 256;

pub struct Received<T> {
    pub from: NodeId,
    /// About when it was sent, on this node's clock.
    pub sent: Millis,
    pub arrived: Millis,
    pub body: T,
}

impl<T> Received<T> {
    /// When something happened that its sender says was `ago`: from our estimate to the latest possible.
    pub fn span_before(&self, ago: Millis) -> Range<Millis> {
        self.sent - ago..self.arrived - ago
    }
}

/// What has come for a match and is not yet dealt with.
#[derive(Default)]
pub struct Inbox {
    pub commands: VecDeque<Received<PlayerCommand>>,
    /// The latest from each node.
    pub reports: Vec<Received<PresenceReport>>,
    pub queries: Vec<Received<(RequestId, Query)>>,
    /// The answer to a [`super::Step::LookUp`].
    pub listed: Option<Vec<NodeId>>,
}

/// The message did not fit. Its sender will repeat it.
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

    /// The entries that the senders say they have been told of.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        let reported = self.reports.iter().filter_map(|report| Some(report.body.seen?.head));
        self.commands.iter().filter_map(|command| command.body.seen).chain(reported)
    }
}
