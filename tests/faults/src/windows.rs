//! Records when each fault was in effect, and which matches it can have affected.

use std::ops::Range;
use std::time::Duration;

use picas_cluster::{NodeId, placement};
use picas_harness::deployment::Deployment;
use picas_history::{Conditions, Fault, FaultWindow, Stalls};
use picas_protocol::MatchId;
use tokio::time::Instant;

use crate::deployment::{NODES, SHARDS, node_id};
use crate::probe::{SLOW_ANSWER, StallProbes};

/// The matches to which a fault window applies. There is no scope for a presence node, because the
/// checker knows which nodes a match's players used.
#[derive(Clone, Debug)]
pub enum Scope {
    All,
    /// The matches that `node` owns while all the nodes in `among` are serving.
    Owner {
        node: NodeId,
        among: Vec<NodeId>,
    },
    Match(MatchId),
}

impl Scope {
    pub fn of_match_node(picas: &Deployment, number: usize) -> Self {
        let among: Vec<_> = picas.nodes("match").map(node_id).collect();
        Self::Owner { node: among[number], among }
    }

    pub fn contains(&self, id: MatchId) -> bool {
        match self {
            Self::All => true,
            Self::Owner { node, among } => {
                let shard = placement::shard_of(id.as_str(), SHARDS);
                placement::choose(shard.0.into(), among.iter().copied()) == Some(*node)
            }
            Self::Match(only) => *only == id,
        }
    }
}

#[derive(Default)]
pub struct FaultWindows {
    windows: Vec<(Scope, FaultWindow)>,
    /// The matches of the first match node, if the trial stops that node or slows its network. Its
    /// stalls then excuse no other match, so that a fault which spreads is found.
    pub first_match_node: Option<Scope>,
}

impl FaultWindows {
    pub fn add(&mut self, fault: Fault, span: Range<Instant>) {
        self.add_for(&Scope::All, fault, span);
    }

    pub fn add_for(&mut self, scope: &Scope, fault: Fault, span: Range<Instant>) {
        self.windows.push((scope.clone(), FaultWindow { fault, span }));
    }

    /// Redis may have failed any node's calls from `start` until now.
    pub fn add_redis_trouble(&mut self, start: Instant) {
        let faults = (0..NODES).map(Fault::Impaired).chain([Fault::Delay]);
        faults.for_each(|fault| self.add(fault, start..Instant::now()));
    }

    /// Adds the stalls that were measured since `start`, of the servers and of the players' thread.
    pub fn add_stalls(&mut self, probes: &StallProbes, players: &Stalls, start: Instant) {
        let mut stalls = Vec::new();
        for (service, number, probe) in &probes.all {
            stalls.extend(
                probe.stalls.since(start).into_iter().map(|span| (*service, *number, span)),
            );
        }
        for span in players.since(start) {
            // The proxies run on the players' thread, and so pass nothing while it is stalled.
            let held = probes.proxied.iter().filter(|_| span.end - span.start > SLOW_ANSWER);
            stalls.extend(held.map(|service| (*service, 0, span.clone())));
            self.add(Fault::RecorderStalled, span);
        }
        let first_match_node = self.first_match_node.clone().unwrap_or(Scope::All);
        for (service, number, span) in stalls {
            match (service, number) {
                ("presence", node) => self.add(Fault::Impaired(node), span),
                ("match", 0) => self.add_for(&first_match_node, Fault::Delay, span),
                ("match" | "redis", _) => self.add(Fault::Delay, span),
                // A lobby or a spare node has no part in a match, so its stalls excuse nothing.
                _ => {}
            }
        }
    }

    pub fn conditions(&self, id: MatchId) -> Conditions {
        let touching = self.windows.iter().filter(|(scope, _)| scope.contains(id));
        Conditions::exactly(touching.map(|(_, window)| window.clone()).collect())
    }

    /// How much of a span lies outside all of a match's windows.
    pub fn time_without_fault(&self, id: MatchId, span: Range<Instant>) -> Duration {
        let mut windows = self.conditions(id).faults;
        windows.sort_by_key(|window| window.span.start);
        let (mut outside, mut reached) = (Duration::ZERO, span.start);
        for window in windows {
            outside += window.span.start.min(span.end) - reached;
            reached = reached.max(window.span.end);
        }
        outside + (span.end - reached)
    }
}
