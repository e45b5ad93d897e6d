//! A Redis Cluster of three primaries, each with the same number of replicas.

use std::collections::BTreeSet;

use super::ADMIN_PASSWORD;
use super::server::Server;
use crate::servers::child::wait_until;
use crate::servers::port::Port;

pub const PRIMARIES: usize = 3;
const SLOTS: usize = 16_384;

const NODE_TIMEOUT_MS: &str = "1000";

/// A handshake is given up after the node time-out, and Redis 7.0 may then crash at its other end.
const HANDSHAKE_TIMEOUT_MS: &str = "30000";

/// This is small, so that clients meet slots whose keys are split between two servers.
const KEYS_PER_MIGRATE: usize = 8;

pub fn configure(server: &Server, bus: &Port, tls: bool) {
    server.configure(&format!(
        "cluster-enabled yes\ncluster-port {bus}\ncluster-node-timeout {NODE_TIMEOUT_MS}\n\
         cluster-replica-validity-factor 0\ncluster-require-full-coverage no\n\
         cluster-allow-replica-migration no"
    ));
    if tls {
        server.configure("tls-cluster yes");
    }
}

/// Makes a cluster of servers that have started for the first time.
pub fn form(servers: &[Server], buses: &[Port]) {
    let (primaries, replicas) = servers.split_at(PRIMARIES);
    for (index, primary) in primaries.iter().enumerate() {
        let [first, last] = [index * SLOTS / PRIMARIES, (index + 1) * SLOTS / PRIMARIES - 1];
        primary.run::<()>(&["CLUSTER", "ADDSLOTSRANGE", &first.to_string(), &last.to_string()]);
    }
    for (index, server) in servers.iter().enumerate() {
        server.run::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]);
    }
    set_node_timeout(servers, HANDSHAKE_TIMEOUT_MS);
    for (index, server) in servers.iter().enumerate() {
        for (other, bus) in servers.iter().zip(buses).skip(index + 1) {
            let (port, bus) = (other.port.to_string(), bus.to_string());
            server.run::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]);
        }
    }
    wait_until("the servers have met", || {
        let has_met =
            |nodes: String| nodes.lines().count() == servers.len() && !nodes.contains("handshake");
        servers.iter().all(|server| has_met(server.run(&["CLUSTER", "NODES"])))
    });
    set_node_timeout(servers, NODE_TIMEOUT_MS);
    for (primary, replica) in primaries.iter().cycle().zip(replicas) {
        let id = id(primary);
        wait_until("a replica knows its primary", || {
            replica.try_run::<()>(&["CLUSTER", "REPLICATE", &id]).is_ok()
        });
    }
}

/// Sets the time-out both in the running servers and in their configuration files.
pub fn set_node_timeout(servers: &[Server], ms: &str) {
    for server in servers {
        server.run::<()>(&["CONFIG", "SET", "cluster-node-timeout", ms]);
        server.configure(&format!("cluster-node-timeout {ms}"));
    }
}

/// Whether every slot has a working primary, as far as each working server knows.
pub fn serves(servers: &[Server]) -> bool {
    let whole = ["cluster_state:ok", "cluster_slots_ok:16384"];
    servers.iter().filter(|server| server.is_primary()).count() == PRIMARIES
        && servers.iter().filter(|server| server.is_up()).all(|server| {
            whole.iter().all(|text| server.reply_contains(&["CLUSTER", "INFO"], text))
        })
}

/// Whether another failover could succeed now. All servers must be healthy, and see the same
/// cluster.
pub fn is_settled(servers: &[Server]) -> bool {
    let replicas = servers.len() / PRIMARIES - 1;
    let views: BTreeSet<_> = servers.iter().map(view).collect();
    let is_healthy = |line: &String| !["fail", "handshake"].iter().any(|flag| line.contains(flag));
    views.len() == 1
        && views.iter().all(|view| view.len() == servers.len() && view.iter().all(is_healthy))
        && serves(servers)
        && servers.iter().all(|server| !server.is_primary() || server.replicas() == replicas)
}

/// Each node's id, flags and primary, and a primary's epoch and slots, as one server has them.
fn view(server: &Server) -> BTreeSet<String> {
    let nodes: String = server.try_run(&["CLUSTER", "NODES"]).unwrap_or_default();
    let line = |line: &str| {
        let fields: Vec<_> = line.split(' ').collect();
        let (flags, slots) = (fields[2].replace("myself,", ""), fields[8..].join(" "));
        let epoch = if slots.is_empty() { "" } else { fields[6] };
        format!("{} {flags} {} {epoch} {slots}", fields[0], fields[3])
    };
    nodes.lines().map(line).collect()
}

/// Has each primary hand the next one half of its slots with keys and all of those with
/// subscribers. Returns how many moved.
pub fn reshard(servers: &[Server], password: bool) -> usize {
    let primaries: Vec<_> = servers.iter().filter(|server| server.is_primary()).collect();
    let plans: Vec<_> = primaries.iter().map(|primary| slots_to_move(primary)).collect();
    for (index, slots) in plans.iter().enumerate() {
        let (source, target) = (primaries[index], primaries[(index + 1) % primaries.len()]);
        slots.iter().for_each(|slot| {
            migrate(&slot.to_string(), source, target, password, KEYS_PER_MIGRATE)
        });
        // The next target needs a higher epoch than this one's new epoch, so it must learn of that
        // first.
        wait_until("the cluster agrees on its slots", || is_settled(servers));
    }
    plans.iter().map(BTreeSet::len).sum()
}

/// Moves the slot of a hash tag, which must have keys, to another primary.
pub fn move_slot(servers: &[Server], password: bool, tag: &str, keys_at_once: usize) {
    let primaries: Vec<_> = servers.iter().filter(|server| server.is_primary()).collect();
    let slot = primaries[0].run::<u16>(&["CLUSTER", "KEYSLOT", tag]).to_string();
    let has_keys = |server: &&Server| server.run::<u64>(&["CLUSTER", "COUNTKEYSINSLOT", &slot]) > 0;
    let source = primaries.iter().position(has_keys).expect("a slot with keys");
    migrate(
        &slot,
        primaries[source],
        primaries[(source + 1) % primaries.len()],
        password,
        keys_at_once,
    );
    wait_until("the cluster agrees on its slots", || is_settled(servers));
}

fn slots_to_move(primary: &Server) -> BTreeSet<u16> {
    let slots = |command: &[&str]| -> BTreeSet<u16> {
        let names: Vec<String> = primary.run(command);
        let tags: BTreeSet<_> =
            names.iter().filter_map(|name| name.split_inclusive('}').next()).collect();
        tags.into_iter().map(|tag| primary.run(&["CLUSTER", "KEYSLOT", tag])).collect()
    };
    let with_keys = slots(&["KEYS", "*"]).into_iter().step_by(2);
    with_keys.chain(slots(&["PUBSUB", "SHARDCHANNELS"])).collect()
}

fn migrate(slot: &str, source: &Server, target: &Server, password: bool, keys_at_once: usize) {
    let (from, to, port) = (id(source), id(target), target.port.to_string());
    target.run::<()>(&["CLUSTER", "SETSLOT", slot, "IMPORTING", &from]);
    source.run::<()>(&["CLUSTER", "SETSLOT", slot, "MIGRATING", &to]);
    loop {
        let keys: Vec<String> =
            source.run(&["CLUSTER", "GETKEYSINSLOT", slot, &keys_at_once.to_string()]);
        if keys.is_empty() {
            break;
        }
        let mut command = vec!["MIGRATE", "127.0.0.1", &port, "", "0", "5000"];
        if password {
            command.extend(["AUTH", ADMIN_PASSWORD]);
        }
        command.push("KEYS");
        command.extend(keys.iter().map(String::as_str));
        source.run::<()>(&command);
    }
    for server in [target, source] {
        server.run::<()>(&["CLUSTER", "SETSLOT", slot, "NODE", &to]);
    }
}

fn id(server: &Server) -> String {
    server.run(&["CLUSTER", "MYID"])
}
