//! A primary and its replicas, watched by sentinels.

use std::collections::HashMap;

use super::ADMIN_PASSWORD;
use super::server::Server;

/// What the sentinels call the primary.
pub const NAME: &str = "main";

/// Writes every server's address into each sentinel's configuration, which saves the seconds that
/// discovery takes.
pub fn configure(servers: &[Server], sentinels: &[Server], password: bool) {
    let (primary, replicas) = servers.split_first().unwrap();
    for replica in replicas {
        replica.configure(&format!("replicaof 127.0.0.1 {}", primary.port));
    }
    let id = |sentinel: &Server| format!("{:040}", sentinel.port.number);
    for sentinel in sentinels {
        let mut lines = vec![
            format!("myid {}", id(sentinel)),
            format!("monitor {NAME} 127.0.0.1 {} 2", primary.port),
            format!("down-after-milliseconds {NAME} 1000"),
            format!("failover-timeout {NAME} 3000"),
            format!("parallel-syncs {NAME} {}", replicas.len()),
        ];
        lines.extend(password.then(|| format!("auth-pass {NAME} {ADMIN_PASSWORD}")));
        for replica in replicas {
            lines.push(format!("known-replica {NAME} 127.0.0.1 {}", replica.port));
        }
        for other in sentinels.iter().filter(|other| other.port.number != sentinel.port.number) {
            lines.push(format!("known-sentinel {NAME} 127.0.0.1 {} {}", other.port, id(other)));
        }
        lines.iter().for_each(|line| sentinel.configure(&format!("sentinel {line}")));
    }
}

pub fn set_down_after(sentinels: &[Server], ms: &str) {
    for sentinel in sentinels {
        sentinel.run::<()>(&["SENTINEL", "SET", NAME, "down-after-milliseconds", ms]);
    }
}

/// The working primary that every sentinel names, if there is one.
pub fn primary<'a>(servers: &'a [Server], sentinels: &[Server]) -> Option<&'a Server> {
    let named = |sentinel: &Server| {
        sentinel.try_run::<(String, u16)>(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME]).ok()
    };
    let ports: Option<Vec<_>> = sentinels.iter().map(named).collect();
    let ports = ports?;
    let agreed = |server: &&Server| ports.iter().all(|(_, port)| *port == server.port.number);
    servers.iter().find(agreed).filter(|server| server.is_primary())
}

/// Whether another failover could succeed now. It also points stray servers at the primary, which
/// the sentinels take ten seconds or more to do.
pub fn settle(servers: &[Server], sentinels: &[Server]) -> bool {
    // During a failover the promoted replica looks like a stray server, and must be left alone.
    if !sentinels.iter().all(sees_a_healthy_primary) {
        return false;
    }
    let Some(primary) = primary(servers, sentinels) else { return false };
    let port = primary.port.to_string();
    let replicas = servers.len() - 1;
    for server in servers.iter().filter(|server| server.port.number != primary.port.number) {
        if !server.reply_contains(&["INFO", "replication"], &format!("master_port:{port}"))
            && server.try_run::<String>(&["REPLICAOF", "127.0.0.1", &port]).is_ok()
        {
            server.run::<String>(&["CONFIG", "REWRITE"]);
        }
    }
    let is_healthy = |peer: &&HashMap<String, String>| {
        let bad_flags = ["s_down", "disconnected", "promoted", "reconf"];
        !peer["runid"].is_empty() && !bad_flags.iter().any(|flag| peer["flags"].contains(flag))
    };
    let count = |sentinel: &Server, kind| {
        let peers: Vec<_> = sentinel.try_run(&["SENTINEL", kind, NAME]).unwrap_or_default();
        peers.iter().filter(is_healthy).count()
    };
    primary.replicas() == replicas
        && sentinels.iter().all(|sentinel| {
            count(sentinel, "REPLICAS") == replicas
                && count(sentinel, "SENTINELS") == sentinels.len() - 1
        })
}

/// Whether the sentinel is connected to the primary, takes it to be up, and leads no failover.
fn sees_a_healthy_primary(sentinel: &Server) -> bool {
    let state = sentinel.try_run::<HashMap<String, String>>(&["SENTINEL", "MASTER", NAME]);
    state.is_ok_and(|state| state["flags"] == "master")
}
