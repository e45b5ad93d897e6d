//! Faults of match nodes. Their fault windows apply only to the matches that the node owns.

use picas_harness::process::Signal;
use picas_harness::wait::eventually;
use picas_history::Fault::{Delay, Outage};
use tokio::time::{Instant, sleep};

use super::{DOWN_FOR, Injector, drain};
use crate::deployment::SHARDS;
use crate::windows::Scope;

/// How many standard deviations a node's share may be from even. Chance exceeds it once in a million.
const SPREAD_SIGMAS: f64 = 5.0;

impl Injector<'_> {
    pub(super) async fn drain_match(&mut self, began: Instant) {
        let scope = self.target_first_match_node();
        drain(self.picas.node_mut("match", 0)).await;
        self.await_takeover().await;
        self.impact.windows.add_for(&scope, Delay, began..Instant::now());
    }

    pub(super) async fn join(&mut self) {
        // While no match ends or starts, the matches that moved are exactly those that the new node
        // has.
        self.workload.shared.is_keeping_matches_live.set(true);
        self.workload.await_moves(2).await;
        let before = self.picas.metric("match", "picas_takeovers_total").await;
        let joining = Instant::now();
        self.picas.add("match").await;
        self.probes.add(self.picas, "match", before.len());
        self.await_return_of_shards().await;
        let scope = Scope::of_match_node(self.picas, before.len());
        self.impact.windows.add_for(&scope, Delay, joining..Instant::now());
        self.workload.await_moves(2).await;
        let live = self.picas.metric("match", "picas_matches_live").await;
        let mut after = self.picas.metric("match", "picas_takeovers_total").await;
        let started =
            self.picas.metric("match", "picas_matches_started_total").await.pop().unwrap();
        self.workload.shared.is_keeping_matches_live.set(false);
        // The new node counts loads, and may load a match again if its old owner was still writing.
        let (moved, loads) = (live[before.len()], after.pop().unwrap());
        assert!(loads >= moved, "{moved} matches moved, but only {loads} were loaded");
        assert_eq!(after, before, "matches moved between the old nodes");
        assert_eq!(started, 0.0, "a match started while all were held");

        // Both a match's shard and a shard's owner are drawn by a hash.
        let (all, share) = (live.iter().sum::<f64>(), 1.0 / live.len() as f64);
        let sigma = (all * share * (1.0 - share) * (1.0 + all / f64::from(SHARDS))).sqrt();
        let is_even = |count: &f64| (count - all * share).abs() <= SPREAD_SIGMAS * sigma;
        self.remark =
            format!("{moved} matches moved in {loads} loads; the nodes then had {live:?}");
        assert!(live.iter().all(is_even), "uneven: {}", self.remark);
    }

    pub(super) async fn kill_match(&mut self, began: Instant) {
        let scope = self.target_first_match_node();
        self.picas.node_mut("match", 0).kill().await;
        self.note_takeover(&scope, began).await;
    }

    pub(super) async fn pause_match(&mut self, began: Instant) {
        let scope = self.target_first_match_node();
        self.picas.node_mut("match", 0).signal(Signal::SIGSTOP);
        tokio::join!(self.note_takeover(&scope, began), sleep(DOWN_FOR));
        self.picas.node_mut("match", 0).signal(Signal::SIGCONT);
        self.note_return(&scope).await;
    }

    pub(super) async fn cut_off_match(&mut self, began: Instant) {
        let scope = self.target_first_match_node();
        self.picas.proxy("match").hold();
        tokio::join!(self.note_takeover(&scope, began), sleep(DOWN_FOR));
        self.picas.proxy("match").restore();
        self.note_return(&scope).await;
    }

    /// Notes that the fault is aimed at the first match node, and returns that node's matches.
    pub(super) fn target_first_match_node(&mut self) -> Scope {
        self.impact.windows.first_match_node.insert(Scope::of_match_node(self.picas, 0)).clone()
    }

    /// Waits until the second match node owns every shard. Returns when it was last seen not to.
    async fn await_takeover(&mut self) -> Instant {
        let (node, mut not_yet) = (self.picas.node("match", 1), Instant::now());
        eventually("the other match node to take over", async || {
            let asked = Instant::now();
            let has_all = node.metric("picas_shards_owned").await == f64::from(SHARDS);
            not_yet = if has_all { not_yet } else { asked };
            has_all.then_some(())
        })
        .await;
        not_yet
    }

    /// The first match node has just stopped working, so its matches can't run until they move.
    async fn note_takeover(&mut self, scope: &Scope, began: Instant) {
        let ownerless = Instant::now()..self.await_takeover().await;
        self.impact.windows.add_for(scope, Outage, ownerless);
        self.impact.windows.add_for(scope, Delay, began..Instant::now());
    }

    /// The first match node works again, so its matches move back.
    async fn note_return(&mut self, scope: &Scope) {
        let woke = Instant::now();
        self.await_return_of_shards().await;
        self.impact.windows.add_for(scope, Delay, woke..Instant::now());
    }

    pub(super) async fn await_return_of_shards(&mut self) {
        eventually("the match nodes to share the shards again", async || {
            let owned = self.picas.metric("match", "picas_shards_owned").await;
            let is_shared = !owned.contains(&0.0) && owned.iter().sum::<f64>() == f64::from(SHARDS);
            is_shared.then_some(())
        })
        .await;
    }
}
