//! Finds the primaries, and keeps looking: one that was deposed may be silent, or not know it.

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
use crate::connection::{Connection, Dialer, RESPONSE_TIMEOUT, field, text};
use crate::pipeline::RETRY_EVERY;
use crate::rejection;
use crate::router::{self, Router};
use crate::slots::SlotMap;

/// The pause between looks while nothing seems wrong. It bounds how long a deposed primary is used.
const LOOK_EVERY: Duration = Duration::from_millis(300);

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
        // Until there is a map, it is for the callers to say what is wrong.
        if let (Err(error), false, Some(_)) = (&outcome, failing, &*refresher.last.borrow()) {
            tracing::warn!(%error, "cannot ask which Redis is primary; keeping to the last known");
        }
        failing = outcome.is_err();
        refresher.report(outcome);
        sleep(RETRY_EVERY).await;
        if !failing && timeout(LOOK_EVERY - RETRY_EVERY, refresh_requests.notified()).await.is_ok()
        {
            // The node that was asked may be the one that is cut off.
            refresher.sources.rotate_left(1);
        }
    }
}

struct TopologyRefresher<'a> {
    router: Weak<Router>,
    dialer: &'a Dialer,
    /// Whom to ask, in order. Never empty.
    sources: Vec<Node>,
    connections: RefCell<HashMap<Node, Connection>>,
    /// That of the sentinels' last report. Each failover raises it.
    epoch: Option<u64>,
    last: RefCell<Option<SlotMap>>,
}

impl TopologyRefresher<'_> {
    /// Asks all, since one that is cut off goes on naming the old primary.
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
                    // News does not wait for a sentinel that is silent.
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
        // Those that know of the last failover may be the ones that didn't answer.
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
        // The first has the epoch, but names the old primary until a failover has run its course.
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
        let (state, address) = (connection.accept(state)?, connection.accept(address)?);
        self.connections.borrow_mut().insert(sentinel.clone(), connection);
        let read = || {
            let [host, port] = address.as_sequence()? else { return None };
            let primary = Node { host: text(host)?.into(), port: text(port)?.parse().ok()? };
            Some((field(&state, "config-epoch")?.parse().ok()?, primary))
        };
        read().ok_or_else(rejection::unreadable)
    }

    /// Asks one node after another until one answers, and that one first the next time.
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

    /// The nodes in the URL stay sources, since their names may outlive every address in the map.
    fn learn_sources(&mut self, map: &SlotMap) {
        let seeds = &self.dialer.address.nodes;
        self.sources.retain(|node| seeds.contains(node) || map.primaries().any(|it| it == node));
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
            router.report(found);
        }
    }
}
