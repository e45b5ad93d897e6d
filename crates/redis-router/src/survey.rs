//! What each primary says of its version and settings.

use std::collections::BTreeMap;
use std::rc::Rc;

use redis::Value;

use crate::Error;
use crate::address::{Node, Topology};
use crate::connection::{Connection, Dialer, field, text};
use crate::router::Router;

/// The settings that matter and are not in `INFO`.
const SETTINGS: [&str; 3] =
    ["appendfsync", "cluster-node-timeout", "cluster-require-full-coverage"];

/// The fields of `SENTINEL MASTER` that matter.
const SENTINEL_FIELDS: [&str; 2] = ["down-after-milliseconds", "num-slaves"];

pub struct Primary {
    pub address: String,
    /// Whether Sentinel or Redis Cluster would replace it. Behind a plain URL, we can't tell.
    pub can_fail_over: bool,
    /// The fields of `INFO`, and some of `CONFIG GET` and of `SENTINEL MASTER`.
    /// Managed servers and ACLs deny any of these.
    pub facts: BTreeMap<String, String>,
}

pub async fn survey(router: &Rc<Router>) -> Result<Vec<Primary>, Error> {
    let map = router.map().await?;
    let mut nodes: Vec<&Node> = map.primaries().collect();
    nodes.sort_by_key(|node| node.to_string());
    nodes.dedup();

    let dialer = &router.dialer;
    let mut primaries = Vec::new();
    for node in nodes {
        let mut facts = facts_of(&mut dialer.primary(node, None).await?).await?;
        facts.extend(sentinel_facts(dialer).await);
        let can_fail_over = dialer.address.topology != Topology::Single;
        primaries.push(Primary { address: node.to_string(), can_fail_over, facts });
    }
    Ok(primaries)
}

async fn facts_of(server: &mut Connection) -> Result<BTreeMap<String, String>, Error> {
    let mut facts = BTreeMap::new();
    let mut note = |name: &str, value: &str| facts.insert(name.to_owned(), value.to_owned());
    if let Some(version) = field(&server.query(redis::cmd("HELLO").arg(3)).await?, "version") {
        note("version", version);
    }
    let info = server.ask(&redis::cmd("INFO")).await?;
    let info = match &info {
        Value::VerbatimString { text, .. } => text,
        other => text(other).unwrap_or_default(),
    };
    for (name, value) in info.lines().filter_map(|line| line.split_once(':')) {
        note(name, value);
    }
    let config = server.ask(redis::cmd("CONFIG").arg("GET").arg(&SETTINGS)).await?;
    for (name, value) in SETTINGS.iter().filter_map(|name| Some((name, field(&config, name)?))) {
        note(name, value);
    }
    Ok(facts)
}

/// What the first sentinel that answers says of the primary.
async fn sentinel_facts(dialer: &Dialer) -> Vec<(String, String)> {
    let Topology::Sentinel { name } = &dialer.address.topology else { return Vec::new() };
    for node in &dialer.address.nodes {
        if let Ok(mut sentinel) = dialer.sentinel(node).await
            && let Ok(state) = sentinel.query(redis::cmd("SENTINEL").arg("MASTER").arg(name)).await
        {
            let fact = |name: &str| Some((name.into(), field(&state, name)?.into()));
            return SENTINEL_FIELDS.into_iter().filter_map(fact).collect();
        }
    }
    Vec::new()
}
