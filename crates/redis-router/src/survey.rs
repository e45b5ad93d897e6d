//! Collects each primary's version and configuration, so that they can be checked.

use std::collections::BTreeMap;
use std::rc::Rc;

use redis::Value;

use crate::Error;
use crate::address::{Node, Topology};
use crate::connection::{Connection, field, text};
use crate::dialer::Dialer;
use crate::router::Router;

/// The settings that must be read with `CONFIG GET`, because `INFO` does not include them.
const SETTINGS: [&str; 3] =
    ["appendfsync", "cluster-node-timeout", "cluster-require-full-coverage"];

/// The fields to collect from `SENTINEL MASTER`.
const SENTINEL_FIELDS: [&str; 2] = ["down-after-milliseconds", "num-slaves"];

/// What one Redis primary reports about itself.
pub struct Primary {
    pub address: String,
    /// Whether Sentinel or Redis Cluster would replace this server if it failed. It is false for a
    /// plain `redis://` URL, where we cannot tell.
    pub can_fail_over: bool,
    /// The server's properties by name: all fields of `INFO`, and selected ones from `CONFIG GET`
    /// and `SENTINEL MASTER`. Any may be missing, because managed servers and ACLs can deny those
    /// commands.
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
        let mut facts = server_properties(&mut dialer.primary(node, None).await?).await?;
        facts.extend(sentinel_properties(dialer).await);
        let can_fail_over = dialer.address.topology != Topology::Single;
        primaries.push(Primary { address: node.to_string(), can_fail_over, facts });
    }
    Ok(primaries)
}

async fn server_properties(server: &mut Connection) -> Result<BTreeMap<String, String>, Error> {
    let mut facts = BTreeMap::new();
    let mut insert = |name: &str, value: &str| facts.insert(name.to_owned(), value.to_owned());
    if let Some(version) = field(&server.query(redis::cmd("HELLO").arg(3)).await?, "version") {
        insert("version", version);
    }
    let info = server.send_one(&redis::cmd("INFO")).await?;
    let info = match &info {
        Value::VerbatimString { text, .. } => text,
        other => text(other).unwrap_or_default(),
    };
    for (name, value) in info.lines().filter_map(|line| line.split_once(':')) {
        insert(name, value);
    }
    let config = server.send_one(redis::cmd("CONFIG").arg("GET").arg(&SETTINGS)).await?;
    for (name, value) in SETTINGS.iter().filter_map(|name| Some((name, field(&config, name)?))) {
        insert(name, value);
    }
    Ok(facts)
}

/// Returns the primary's properties according to the first sentinel that answers.
async fn sentinel_properties(dialer: &Dialer) -> Vec<(String, String)> {
    let Topology::Sentinel { name } = &dialer.address.topology else { return Vec::new() };
    for node in &dialer.address.nodes {
        if let Ok(mut sentinel) = dialer.sentinel(node).await
            && let Ok(state) = sentinel.query(redis::cmd("SENTINEL").arg("MASTER").arg(name)).await
        {
            let property = |name: &str| Some((name.into(), field(&state, name)?.into()));
            return SENTINEL_FIELDS.into_iter().filter_map(property).collect();
        }
    }
    Vec::new()
}
