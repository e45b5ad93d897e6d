//! Discovers which servers are the primaries, by asking the sentinels or the cluster's nodes.
//!
//! It polls continuously instead of waiting for errors, because a primary that has been replaced
//! may hang, or may keep accepting writes without knowing of the failover.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use redis::{Pipeline, Value};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::Error::{self, Misconfigured};
use crate::address::{Node, Topology};
use crate::connection::{Connection, field, text};
use crate::dialer::Dialer;
use crate::pipeline::RETRY_EVERY;
use crate::rejection;
use crate::router::{self, Router};
use crate::slots::SlotMap;
use crate::timeout::RESPONSE_TIMEOUT;

/// The interval between polls while there are no errors. It limits how long we keep using a primary
/// that has been replaced.
const POLL_EVERY: Duration = Duration::from_millis(300);

/// Reports the topology to the router until the task is aborted. For a single server it reports
/// once and returns.
pub async fn run(router: Weak<Router>, dialer: Rc<Dialer>, refresh_requests: Rc<Notify>) {
    let mut refresher = TopologyRefresher {
        router,
        connections: RefCell::default(),
        sources: dialer.address.nodes.clone(),
        epoch: None,
        last: RefCell::default(),
        dialer: &dialer,
    };
    let mut failing = false;
    loop {
        let outcome = match &dialer.address.topology {
            Topology::Single => {
                return refresher.report(Ok(SlotMap::whole(refresher.sources[0].clone())));
            }
            Topology::Sentinel { name } => refresher.ask_sentinels(name).await,
            Topology::Cluster => refresher.ask_cluster().await,
        };
        // Log only if a map was known before. Until then the callers receive the error and report
        // it themselves.
        if let (Err(error), false, Some(_)) = (&outcome, failing, &*refresher.last.borrow()) {
            tracing::warn!(%error, "cannot ask which Redis is primary; keeping to the last known");
        }
        failing = outcome.is_err();
        refresher.report(outcome);
        sleep(RETRY_EVERY).await;
        if !failing && timeout(POLL_EVERY - RETRY_EVERY, refresh_requests.notified()).await.is_ok()
        {
            // The router has seen a problem. The node that we last asked may be partitioned from
            // the others and have stale information, so ask a different one next.
            refresher.sources.rotate_left(1);
        }
    }
}

struct TopologyRefresher<'a> {
    router: Weak<Router>,
    dialer: &'a Dialer,
    /// The servers to ask for the topology, in order of preference. There is always at least one.
    sources: Vec<Node>,
    connections: RefCell<HashMap<Node, Connection>>,
    /// The configuration epoch of the last answer accepted from the sentinels. Each failover raises
    /// it, so a lower epoch marks a stale answer.
    epoch: Option<u64>,
    last: RefCell<Option<SlotMap>>,
}

impl TopologyRefresher<'_> {
    /// Asks every sentinel for the primary, and believes the answer with the highest epoch. Asking
    /// just one is not enough, because a partitioned sentinel keeps naming the old primary.
    async fn ask_sentinels(&mut self, name: &str) -> Result<SlotMap, Error> {
        let mut answers: FuturesUnordered<_> =
            self.sources.iter().map(|sentinel| self.ask_sentinel(sentinel, name)).collect();
        let mut newest: Result<(u64, Node), _> = Err(rejection::unreadable());
        let mut missed = None;
        while let Some(answer) = answers.next().await {
            missed = answer.as_ref().err().cloned().or(missed);
            match (answer, &newest) {
                (Ok((epoch, _)), Ok((best, _))) if epoch <= *best => {}
                (Ok((epoch, primary)), _) => {
                    // Report a failover at once, without waiting for sentinels that are slow to
                    // answer.
                    if Some(epoch) > self.epoch {
                        self.report(Ok(SlotMap::whole(primary.clone())));
                    }
                    newest = Ok((epoch, primary));
                }
                (Err(_), Ok(_) | Err(Misconfigured(_))) => {}
                (Err(error), _) => newest = Err(error),
            }
        }
        drop(answers);
        let (epoch, primary) = newest?;
        // The best answer is older than what we already know, and the sentinels that know better
        // may be the ones that failed to answer. Keep the current primary unless it is down.
        if let Some(error) = missed.filter(|_| Some(epoch) < self.epoch && !self.primary_is_down())
        {
            return Err(error);
        }
        self.epoch = Some(epoch);
        Ok(SlotMap::whole(primary))
    }

    async fn ask_sentinel(&self, sentinel: &Node, name: &str) -> Result<(u64, Node), Error> {
        let mut connection = match self.reuse(sentinel) {
            Some(connection) => connection,
            None => self.dialer.sentinel(sentinel).await?,
        };
        // Two commands are needed. `SENTINEL MASTER` gives the epoch, but it keeps naming the old
        // primary until a failover is complete.
        let mut commands = Pipeline::new();
        commands.cmd("SENTINEL").arg("MASTER").arg(name);
        commands.cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(name);
        let replies = connection.send(&commands, RESPONSE_TIMEOUT).await?;
        let [state, address] = replies.try_into().map_err(|_| rejection::unreadable())?;
        if address == Value::Nil {
            return Err(Misconfigured(format!(
                "the sentinel at {sentinel} knows no primary named {name}; correct the URL"
            )));
        }
        let (state, address) = (connection.check_reply(state)?, connection.check_reply(address)?);
        self.connections.borrow_mut().insert(sentinel.clone(), connection);
        let read = || {
            let [host, port] = address.as_sequence()? else { return None };
            let primary = Node { host: text(host)?.into(), port: text(port)?.parse().ok()? };
            Some((field(&state, "config-epoch")?.parse().ok()?, primary))
        };
        read().ok_or_else(rejection::unreadable)
    }

    /// Asks the cluster's nodes for the slot map, one at a time, until one answers. That node is
    /// asked first the next time.
    async fn ask_cluster(&mut self) -> Result<SlotMap, Error> {
        if let Some(router) = self.router.upgrade() {
            self.sources.sort_by_key(|node| router.is_down(node));
        }
        let mut failure = router::no_primary();
        for _ in 0..self.sources.len() {
            match self.ask_cluster_node(&self.sources[0]).await {
                Ok(map) => {
                    self.learn_sources(&map);
                    return Ok(map);
                }
                Err(_) if matches!(failure, Misconfigured(_)) => {}
                Err(error) => failure = error,
            }
            self.sources.rotate_left(1);
        }
        Err(failure)
    }

    async fn ask_cluster_node(&self, node: &Node) -> Result<SlotMap, Error> {
        let mut connection = match self.reuse(node) {
            Some(connection) => connection,
            None => self.dialer.cluster_node(node).await?,
        };
        let reply = connection.query(redis::cmd("CLUSTER").arg("SLOTS")).await?;
        self.connections.borrow_mut().insert(node.clone(), connection);
        SlotMap::parse(&reply, node).ok_or_else(router::no_primary)
    }

    /// Updates the list of servers to ask from a new slot map. The nodes in the URL always stay on
    /// the list, because their host names may still resolve after every address in the map has
    /// changed.
    fn learn_sources(&mut self, map: &SlotMap) {
        let seeds = &self.dialer.address.nodes;
        self.sources
            .retain(|node| seeds.contains(node) || map.primaries().any(|primary| primary == node));
        for primary in map.primaries() {
            if !self.sources.contains(primary) {
                self.sources.push(primary.clone());
            }
        }
        self.connections.get_mut().retain(|node, _| self.sources.contains(node));
    }

    fn primary_is_down(&self) -> bool {
        let (Some(router), Some(map)) = (self.router.upgrade(), &*self.last.borrow()) else {
            return true;
        };
        map.primaries().any(|primary| router.is_down(primary))
    }

    fn reuse(&self, node: &Node) -> Option<Connection> {
        self.connections.borrow_mut().remove(node).filter(|connection| !connection.is_closed())
    }

    fn report(&self, found: Result<SlotMap, Error>) {
        if let Ok(map) = &found
            && let Some(last) = self.last.replace(Some(map.clone()))
            && last != *map
            && let Some(node) = map.primaries().find(|new| last.primaries().all(|old| old != *new))
        {
            tracing::info!(redis = %node, "Redis has a new primary");
        }
        if let Some(router) = self.router.upgrade() {
            router.update_topology(found);
        }
    }
}
