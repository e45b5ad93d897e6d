//! Checks a Redis primary's settings for durability, eviction, memory, replication and failover.

use picas_store::redis::Primary;

use super::CheckResult;
use super::Severity::{Fail, Ok, Warn};

/// The longest acceptable delay before a failover begins. With a longer one, players' commands fail
/// as `unavailable` before the failover is complete.
const SLOW_FAILOVER_MS: u64 = 5_000;

const NEARLY_FULL_PERCENT: u64 = 80;

/// Runs all checks on one primary. `required` is the value of `--redis-replicas`.
pub fn run_checks(primary: &Primary, required: u32) -> Vec<CheckResult> {
    let checks = PrimaryChecks(primary);
    let version = checks.text("version").map(|version| Ok.of("version", version));
    let by_info = || {
        Some([
            checks.aof()?,
            checks.eviction()?,
            checks.memory()?,
            checks.replicas(required.into())?,
        ])
    };
    let unknown = "INFO is denied or cut short, so AOF, eviction, memory and replicas are unchecked: \
                   allow +info and +config|get for this run";
    let by_info = by_info().map_or_else(|| vec![Warn.of("settings", unknown)], Vec::from);
    version.into_iter().chain(by_info).chain(checks.failover()).chain(checks.coverage()).collect()
}

/// The checks on one primary. Each returns `None` if it does not apply, or if the server did not
/// report the properties that it needs.
struct PrimaryChecks<'a>(&'a Primary);

impl PrimaryChecks<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        self.0.facts.get(name).map(String::as_str)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    fn aof(&self) -> Option<CheckResult> {
        let (severity, text) = match (self.text("aof_enabled")?, self.text("appendfsync")) {
            ("0", None) => (
                Warn,
                "off, and CONFIG is denied, as on a managed Redis: only a replica keeps matches when \
                 this server restarts, so have one, and set --redis-replicas"
                    .into(),
            ),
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
        Some(severity.of("AOF", text))
    }

    fn eviction(&self) -> Option<CheckResult> {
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

    fn memory(&self) -> Option<CheckResult> {
        let (used, most) = (self.number("used_memory")?, self.number("maxmemory").unwrap_or(0));
        let Some(percent) = used.saturating_mul(100).checked_div(most) else {
            return Some(Ok.of("memory", format!("{} MiB used, with no maxmemory", used >> 20)));
        };
        let used = format!("{} of {} MiB used", used >> 20, most >> 20);
        Some(if percent < NEARLY_FULL_PERCENT {
            Ok.of("memory", used)
        } else {
            let advice =
                "and no match starts when it is full: raise maxmemory, or shorten --retention";
            Warn.of("memory", format!("{used}, {advice}"))
        })
    }

    /// Redis may promote any replica, so a write is safe only if it waits for all of them.
    fn replicas(&self, required: u64) -> Option<CheckResult> {
        // This includes replicas that are still syncing, because they can be promoted too.
        let connected = self.number("connected_slaves")?;
        // The sentinels' count also includes replicas that are down or have been removed.
        let known = self.number("num-slaves").unwrap_or(0);
        let is_online = |(name, state): &(&String, &String)| {
            name.starts_with("slave") && state.contains("state=online")
        };
        let online = self.0.facts.iter().filter(is_online).count() as u64;
        let (severity, advice) = if online < required {
            (Fail, "no write is acknowledged: add a replica, or lower --redis-replicas".into())
        } else if required < connected {
            // A restarted Redis Cluster primary refuses writes for 2 s, which is longer than an
            // election takes. So as long as writes wait for at least one replica, a restart loses
            // nothing, and only rarer faults do.
            let survives_restart = self.is_in_cluster() && required > 0;
            let severity = if self.0.can_fail_over && !survives_restart { Fail } else { Warn };
            let fix = format!("give every service --redis-replicas {connected}");
            (severity, format!("a failover can lose acknowledged moves: {fix}"))
        } else if required < known {
            let risk =
                format!("a failover can lose moves once all {known} known replicas are back");
            let fix = "raise --redis-replicas then, or forget those that are gone: SENTINEL RESET";
            (Warn, format!("{risk}: {fix}"))
        } else if required > 0 {
            (
                Ok,
                "a failover loses nothing, and play waits while any of these servers is down"
                    .into(),
            )
        } else if self.0.can_fail_over {
            (Warn, "nothing could take its place: add a replica".into())
        } else {
            (Ok, "play waits while this server is down".into())
        };
        Some(
            severity
                .of("replicas", format!("{online} in step and {required} required, so {advice}")),
        )
    }

    fn failover(&self) -> Option<CheckResult> {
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

    fn coverage(&self) -> Option<CheckResult> {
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

    const HEALTHY: &str = "version:8.0.0 aof_enabled:1 appendfsync:always maxmemory_policy:noeviction \
        used_memory:10 maxmemory:100 connected_slaves:2 slave0:state=online slave1:state=online";

    #[test]
    fn each_weak_setting_gives_one_result_that_names_its_fix() {
        let alone = "connected_slaves:0 slave0: slave1:";
        let syncing = "slave1:state=wait_bgsave";
        for (change, required, can_fail_over, expected) in [
            ("", 2, true, None),
            (alone, 0, false, None),
            ("cluster-node-timeout:15000 cluster-require-full-coverage:yes", 2, false, None),
            ("aof_last_write_status:err", 2, true, Some((Fail, "disk"))),
            ("used_memory:80", 2, true, Some((Warn, "raise maxmemory"))),
            ("", 0, true, Some((Fail, "--redis-replicas 2"))),
            ("", 0, false, Some((Warn, "--redis-replicas 2"))),
            ("", 1, true, Some((Fail, "--redis-replicas 2"))),
            ("", 1, false, Some((Warn, "--redis-replicas 2"))),
            ("cluster_enabled:1", 0, true, Some((Fail, "--redis-replicas 2"))),
            ("cluster_enabled:1", 1, true, Some((Warn, "--redis-replicas 2"))),
            (syncing, 1, true, Some((Fail, "--redis-replicas 2"))),
            ("num-slaves:2", 2, true, None),
            ("num-slaves:3", 2, true, Some((Warn, "SENTINEL RESET"))),
            (alone, 0, true, Some((Warn, "add a replica"))),
            (alone, 2, true, Some((Fail, "lower --redis-replicas"))),
            ("down-after-milliseconds:30000", 2, true, Some((Warn, "lower down-after"))),
            (
                "cluster_enabled:1 cluster-node-timeout:15000",
                2,
                true,
                Some((Warn, "lower cluster")),
            ),
            (
                "cluster_enabled:1 cluster-require-full-coverage:yes",
                2,
                true,
                Some((Warn, "age no")),
            ),
            ("used_memory:much", 2, true, Some((Warn, "unchecked"))),
        ] {
            let fields = HEALTHY.split(' ').chain(change.split(' '));
            let fields = fields.filter_map(|field| field.split_once(':'));
            let facts = fields.map(|(name, value)| (name.into(), value.into())).collect();
            let primary = Primary { address: String::new(), can_fail_over, facts };
            let found =
                run_checks(&primary, required).into_iter().filter(|result| result.severity != Ok);
            let found: Vec<_> = found.map(|result| (result.severity, result.text)).collect();
            match (&found[..], expected) {
                ([], None) => {}
                ([(severity, text)], Some((due, fix)))
                    if *severity == due && text.contains(fix) => {}
                _ => panic!("{change:?} with {required} required gave {found:?}"),
            }
        }
    }
}
