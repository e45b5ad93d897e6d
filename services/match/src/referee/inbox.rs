use std::collections::VecDeque;
use std::ops::Range;

use picas_cluster::NodeId;
use picas_cluster::message::{Act, Mail, Query, Report, RequestId};
use picas_cluster::store::Head;
use picas_rules::Millis;

/// Two players have at most 16 commands each pending on a node.
const MAX_ACTS: usize = 64;

/// Each lobby asks once for all its callers, so few are ever waiting.
const MAX_PEEKS: usize = 256;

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
    pub acts: VecDeque<Received<Act>>,
    /// The latest from each node.
    pub reports: Vec<Received<Report>>,
    pub peeks: Vec<Received<(RequestId, Query)>>,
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
        mail: Mail,
    ) -> Result<(), Full> {
        match mail {
            Mail::Wake => {}
            Mail::Act(body) => {
                if !self.acts.iter().any(|act| (act.from, act.body.request) == (from, body.request))
                {
                    (self.acts.len() < MAX_ACTS).then_some(()).ok_or(Full)?;
                    self.acts.push_back(Received { from, sent, arrived, body });
                }
            }
            Mail::Peek { request, query } => {
                (self.peeks.len() < MAX_PEEKS).then_some(()).ok_or(Full)?;
                self.peeks.push(Received { from, sent, arrived, body: (request, query) });
            }
            Mail::Report(mut body) => {
                if let Some(index) = self.reports.iter().position(|report| report.from == from) {
                    body.probe = body.probe.or(self.reports.remove(index).body.probe);
                }
                self.reports.push(Received { from, sent, arrived, body });
            }
        }
        Ok(())
    }

    pub fn report_from(&self, node: NodeId) -> Option<&Report> {
        self.reports.iter().find(|report| report.from == node).map(|report| &report.body)
    }

    /// The entries that the senders say they have been told of.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        let reported = self.reports.iter().filter_map(|report| Some(report.body.seen?.head));
        self.acts.iter().filter_map(|act| act.body.seen).chain(reported)
    }
}
