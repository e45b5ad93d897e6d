//! What a Redis primary's settings mean for the promises.

use picas_cluster::redis::Primary;

use super::Finding;
use super::Grade::{Fail, Ok, Warn};

/// Past this, commands are answered `unavailable` before a failover has ended.
const SLOW_FAILOVER_MS: u64 = 5_000;

const NEARLY_FULL_PERCENT: u64 = 80;

/// `required` is `--redis-replicas`.
pub fn judge(primary: &Primary, required: u32) -> Vec<Finding> {
    let facts = Facts(primary);
    let version = facts.text("version").map(|version| Ok.of("version", version));
    let by_info = || {
        Some([facts.aof()?, facts.eviction()?, facts.memory()?, facts.replicas(required.into())?])
    };
    let unknown = "INFO is denied or cut short, so AOF, eviction, memory and replicas are unchecked: \
                   allow +info and +config|get for this run";
    let by_info = by_info().map_or_else(|| vec![Warn.of("settings", unknown)], Vec::from);
    version.into_iter().chain(by_info).chain(facts.failover()).chain(facts.coverage()).collect()
}

struct Facts<'a>(&'a Primary);

impl Facts<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        self.0.facts.get(name).map(String::as_str)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    fn aof(&self) -> Option<Finding> {
        let (grade, text) = match (self.text("aof_enabled")?, self.text("appendfsync")) {
            ("0", _) => (Fail, "off, so a restart loses matches: set appendonly yes".into()),
            _ if self.text("aof_last_write_status") == Some("err") => {
                (Fail, "the last write to it failed: free or repair Redis's disk".into())
            }
            (_, Some("always")) => (Ok, "on, and synced at each write".into()),
            (_, Some(policy)) => (
                Warn,
                format!(
                    "on, but with appendfsync {policy} a machine that dies loses the last moves: \
                     set appendfsync always"
                ),
            ),
            (_, None) => (Warn, "on, but CONFIG is denied: see that appendfsync is always".into()),
        };
        Some(grade.of("AOF", text))
    }

    fn eviction(&self) -> Option<Finding> {
        Some(match self.text("maxmemory_policy")? {
            "noeviction" => Ok.of("eviction", "noeviction"),
            policy => Fail.of(
                "eviction",
                format!(
                    "{policy} lets a full Redis drop our keys: set maxmemory-policy noeviction"
                ),
            ),
        })
    }

    fn memory(&self) -> Option<Finding> {
        let (used, most) = (self.number("used_memory")?, self.number("maxmemory").unwrap_or(0));
        let Some(percent) = used.saturating_mul(100).checked_div(most) else {
            return Some(Ok.of("memory", format!("{} MiB used, with no maxmemory", used >> 20)));
        };
        let used = format!("{} of {} MiB used", used >> 20, most >> 20);
        Some(if percent < NEARLY_FULL_PERCENT {
            Ok.of("memory", used)
        } else {
            let advice = "and play stops when it is full: raise maxmemory, or shorten --retention";
            Warn.of("memory", format!("{used}, {advice}"))
        })
    }

    fn replicas(&self, required: u64) -> Option<Finding> {
        self.number("connected_slaves")?;
        let is_online = |(name, state): &(&String, &String)| {
            name.starts_with("slave") && state.contains("state=online")
        };
        let online = self.0.facts.iter().filter(is_online).count() as u64;
        let lossy = "a failover can lose acknowledged moves: give every service --redis-replicas 1";
        let (grade, advice) = match (online, required) {
            _ if online < required => {
                (Fail, "no write is acknowledged: add a replica, or lower --redis-replicas")
            }
            (0, _) if self.0.can_fail_over => (Warn, "nothing could take its place: add a replica"),
            (0, _) => (Ok, "play waits while this server is down"),
            (_, 0) if self.0.can_fail_over => (Fail, lossy),
            (_, 0) => (Warn, lossy),
            _ if online == required => {
                (Warn, "play stops while any one server is down: add a replica")
            }
            _ => (Ok, "play goes on after a failover"),
        };
        Some(grade.of("replicas", format!("{online} in step and {required} required, so {advice}")))
    }

    fn failover(&self) -> Option<Finding> {
        let setting =
            if self.is_in_cluster() { "cluster-node-timeout" } else { "down-after-milliseconds" };
        let ms = self.number(setting)?;
        let wait = format!("one begins after {ms} ms of silence");
        Some(if ms > SLOW_FAILOVER_MS {
            let advice = format!("lower {setting} to {SLOW_FAILOVER_MS} or less");
            Warn.of("failover", format!("{wait}, in which nobody can move: {advice}"))
        } else {
            Ok.of("failover", wait)
        })
    }

    fn coverage(&self) -> Option<Finding> {
        let text =
            "while one primary is down every match waits: set cluster-require-full-coverage no";
        (self.is_in_cluster() && self.text("cluster-require-full-coverage")? == "yes")
            .then(|| Warn.of("coverage", text))
    }

    fn is_in_cluster(&self) -> bool {
        self.text("cluster_enabled") == Some("1")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOUND: &str = "version:8.0.0 aof_enabled:1 appendfsync:always maxmemory_policy:noeviction \
        used_memory:10 maxmemory:100 connected_slaves:2 slave0:state=online slave1:state=online";

    #[test]
    fn each_weakness_is_the_only_finding_and_names_its_cure() {
        let alone = "slave0:state=wait_bgsave slave1:state=wait_bgsave";
        for (change, required, can_fail_over, expected) in [
            ("", 1, true, None),
            (alone, 0, false, None),
            ("cluster-node-timeout:15000 cluster-require-full-coverage:yes", 1, false, None),
            ("aof_last_write_status:err", 1, true, Some((Fail, "disk"))),
            ("used_memory:80", 1, true, Some((Warn, "raise maxmemory"))),
            ("", 0, true, Some((Fail, "--redis-replicas 1"))),
            ("", 0, false, Some((Warn, "--redis-replicas 1"))),
            ("", 2, true, Some((Warn, "add a replica"))),
            (alone, 0, true, Some((Warn, "add a replica"))),
            (alone, 1, true, Some((Fail, "lower --redis-replicas"))),
            ("down-after-milliseconds:30000", 1, true, Some((Warn, "lower down-after"))),
            (
                "cluster_enabled:1 cluster-node-timeout:15000",
                1,
                true,
                Some((Warn, "lower cluster")),
            ),
            (
                "cluster_enabled:1 cluster-require-full-coverage:yes",
                1,
                true,
                Some((Warn, "age no")),
            ),
            ("used_memory:much", 1, true, Some((Warn, "unchecked"))),
        ] {
            let fields = SOUND.split(' ').chain(change.split(' '));
            let fields = fields.filter_map(|field| field.split_once(':'));
            let facts = fields.map(|(name, value)| (name.into(), value.into())).collect();
            let primary = Primary { address: String::new(), can_fail_over, facts };
            let found = judge(&primary, required).into_iter().filter(|it| it.grade != Ok);
            let found: Vec<_> = found.map(|it| (it.grade, it.text)).collect();
            match (&found[..], expected) {
                ([], None) => {}
                ([(grade, text)], Some((due, cure))) if *grade == due && text.contains(cure) => {}
                _ => panic!("{change:?} with {required} required gave {found:?}"),
            }
        }
    }
}
