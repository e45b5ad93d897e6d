use std::collections::VecDeque;

use picas_cluster::NodeId;
use picas_cluster::message::{Act, Mail, Query, Report, RequestId};
use picas_cluster::store::Head;
use tokio::time::Instant;

use crate::metrics;

/// Two players have at most 16 commands each pending on a node.
const MAX_ACTS: usize = 64;

/// Each lobby asks once for all its callers, so few are ever waiting.
const MAX_PEEKS: usize = 256;

pub struct Received<T> {
    pub from: NodeId,
    pub arrived: Instant,
    pub body: T,
}

/// What has come for a match and is not yet dealt with. Senders repeat what overflows.
#[derive(Default)]
pub struct Tray {
    pub acts: VecDeque<Received<Act>>,
    /// The latest from each node.
    pub reports: Vec<Received<Report>>,
    pub peeks: Vec<Received<(RequestId, Query)>>,
}

impl Tray {
    pub fn put(&mut self, from: NodeId, mail: Mail) {
        let arrived = Instant::now();
        match mail {
            Mail::Wake => {}
            Mail::Act(body) => self.put_act(Received { from, arrived, body }),
            Mail::Peek { request, query } if self.peeks.len() < MAX_PEEKS => {
                self.peeks.push(Received { from, arrived, body: (request, query) });
            }
            Mail::Peek { .. } => metrics::DROPPED.with_label_values(&["tray"]).inc(),
            Mail::Report(mut body) => {
                if let Some(index) = self.reports.iter().position(|report| report.from == from) {
                    body.probe = body.probe.or(self.reports.remove(index).body.probe);
                }
                self.reports.push(Received { from, arrived, body });
            }
        }
    }

    fn put_act(&mut self, act: Received<Act>) {
        let is_copy =
            |it: &Received<Act>| (it.from, it.body.request) == (act.from, act.body.request);
        match self.acts.iter().position(is_copy) {
            // The first copy may have been long on its way, and so seem younger than it is.
            Some(index) => {
                let first = &mut self.acts[index];
                let held = act.body.held - (act.arrived - first.arrived).into();
                first.body.held = first.body.held.max(held);
            }
            None if self.acts.len() < MAX_ACTS => self.acts.push_back(act),
            None => metrics::DROPPED.with_label_values(&["tray"]).inc(),
        }
    }

    /// The entries that the senders say they have been told of.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        let reported = self.reports.iter().filter_map(|report| Some(report.body.seen?.head));
        self.acts.iter().filter_map(|act| act.body.seen).chain(reported)
    }
}
