//! All the Redis servers behind one URL, and the faults that a test can cause in them.
//!
//! The program is `$REDIS_SERVER`, or `redis-server` on the `PATH`.

mod cluster;
mod sentinel;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use redis::{FromRedisValue, Value};
use tempfile::TempDir;

use self::server::Server;
use super::certificate_authority;
use super::child::wait_until;
use super::port::Port;

/// The only prefix that the user of [`Options::acl`] may use.
pub const PREFIX: &str = "picas";

/// The fewest permissions that Picas needs in Redis. A database other than 0 also needs `+select`.
pub const ACL_RULE: &str = "~picas:* &picas:* +evalsha +script|load +get +mget +set +del +pexpire \
    +hget +hmget +hset +hdel +hscan +lindex +lrange +lset +rpush +rpop +wait +publish +subscribe \
    +spublish +ssubscribe +cluster|slots +asking";

/// The fewest permissions that Picas needs in a sentinel.
pub const SENTINEL_ACL_RULE: &str = "+sentinel|master +sentinel|get-master-addr-by-name";

/// The password of the user `picas`. It has to be percent-encoded in a URL.
pub const PASSWORD: &str = "open@sesame/1";

/// The password of the default user, as whom this crate and the servers themselves connect.
const ADMIN_PASSWORD: &str = "test-admin";

/// A write is in the AOF before it is acknowledged, so it outlives the process. `everysec` would
/// not promise that, and the syncs of `always` matter only if the machine dies.
const STORAGE: &str = "appendonly yes\nappendfsync no\nsave \"\"\nrepl-diskless-sync-delay 0";

const DOWN_AFTER_WITH_TLS: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    #[default]
    Single,
    /// A primary, two replicas and three sentinels.
    Sentinel,
    /// Three primaries, each with a replica.
    Cluster,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub topology: Topology,
    /// Turns on TLS with a private CA. See [`Redis::ca_file`].
    pub tls: bool,
    /// The URL then names a user who may do only what [`ACL_RULE`] says.
    pub acl: bool,
    /// Whether the sentinels have that user too, or ask for no password.
    pub sentinel_acl: bool,
    /// The URL and the certificates then name `localhost`, while the servers announce their addresses.
    pub by_name: bool,
}

impl Options {
    fn host(&self) -> &'static str {
        if self.by_name { "localhost" } else { "127.0.0.1" }
    }
}

pub struct Redis {
    options: Options,
    /// The number of replicas that each primary has.
    replicas: usize,
    servers: Vec<Server>,
    sentinels: Vec<Server>,
    buses: Vec<Port>,
    certificates: Option<TempDir>,
}

impl Redis {
    pub fn single() -> Self {
        Self::with(Options::default())
    }

    pub fn sentinel() -> Self {
        Self::with(Options { topology: Topology::Sentinel, ..Options::default() })
    }

    pub fn cluster() -> Self {
        Self::with(Options { topology: Topology::Cluster, ..Options::default() })
    }

    /// A Redis Cluster in which each primary has this many replicas.
    pub fn cluster_with_replicas(replicas: usize) -> Self {
        let options = Options { topology: Topology::Cluster, ..Options::default() };
        Self::prepare(options, replicas).start()
    }

    /// A primary with this many replicas, and three sentinels.
    pub fn sentinel_with_replicas(replicas: usize) -> Self {
        let options = Options { topology: Topology::Sentinel, ..Options::default() };
        Self::prepare(options, replicas).start()
    }

    /// A single Redis that has its URL, but is not up until [`Redis::restart`].
    pub fn stopped() -> Self {
        Self::prepare(Options::default(), 0)
    }

    pub fn with(options: Options) -> Self {
        let replicas = match options.topology {
            Topology::Single => 0,
            Topology::Sentinel => 2,
            Topology::Cluster => 1,
        };
        Self::prepare(options, replicas).start()
    }

    fn start(self) -> Self {
        self.all_servers().for_each(Server::start);
        if self.options.topology == Topology::Cluster {
            cluster::form(&self.servers, &self.buses);
        }
        self.settle();
        // On a busy machine a short time-out causes failovers, and with TLS each costs the servers
        // so many handshakes that they fall further behind.
        if self.options.tls && self.options.topology != Topology::Single {
            self.set_down_after(DOWN_AFTER_WITH_TLS);
        }
        self
    }

    fn prepare(options: Options, replicas: usize) -> Self {
        let certificates = options.tls.then(|| TempDir::with_prefix("picas-ca-").unwrap());
        let dir = certificates.as_ref().map(TempDir::path);
        if let Some(dir) = dir {
            certificate_authority(dir, options.host());
        }
        let group = 1 + replicas;
        let (servers, sentinels, buses) = match options.topology {
            Topology::Single => (group, 0, 0),
            Topology::Sentinel => (group, 3, 0),
            Topology::Cluster => (group * cluster::PRIMARIES, 0, group * cluster::PRIMARIES),
        };
        let servers: Vec<_> = (0..servers).map(|_| Server::new(false, options.acl, dir)).collect();
        let sentinels: Vec<_> =
            (0..sentinels).map(|_| Server::new(true, options.sentinel_acl, dir)).collect();
        let buses: Vec<_> = (0..buses).map(|_| Port::claim()).collect();

        for server in &servers {
            server.configure(STORAGE);
            if options.acl {
                server.configure(&format!("masterauth {ADMIN_PASSWORD}"));
                server.configure(&format!("user picas on >{PASSWORD} {ACL_RULE}"));
            }
        }
        for sentinel in sentinels.iter().filter(|_| options.sentinel_acl) {
            sentinel.configure(&format!("user picas on >{PASSWORD} {SENTINEL_ACL_RULE}"));
        }
        if options.topology == Topology::Sentinel {
            sentinel::configure(&servers, &sentinels, options.acl);
        }
        for (server, bus) in servers.iter().zip(&buses) {
            cluster::configure(server, bus, options.tls);
        }
        Self { options, replicas, servers, sentinels, buses, certificates }
    }

    pub fn url(&self) -> String {
        let scheme = if self.options.tls { "rediss" } else { "redis" };
        let encoded = PASSWORD.replace('@', "%40").replace('/', "%2F");
        let login = if self.options.acl { format!("picas:{encoded}@") } else { String::new() };
        let (kind, servers, path) = match self.options.topology {
            Topology::Single => ("", &self.servers, String::new()),
            Topology::Sentinel => ("+sentinel", &self.sentinels, format!("/{}", sentinel::NAME)),
            Topology::Cluster => ("+cluster", &self.servers, String::new()),
        };
        let hosts: Vec<_> = servers
            .iter()
            .map(|server| format!("{}:{}", self.options.host(), server.port))
            .collect();
        format!("{scheme}{kind}://{login}{}{path}", hosts.join(","))
    }

    /// Returns the port of every server and sentinel.
    pub fn ports(&self) -> Vec<u16> {
        self.all_servers().map(|server| server.port.number).collect()
    }

    pub fn ca_file(&self) -> Option<PathBuf> {
        self.certificates.as_ref().map(|dir| dir.path().join("ca.pem"))
    }

    /// The `--redis-replicas` with which no failover loses an acknowledged write: all of a
    /// primary's replicas. With it, a primary acknowledges nothing while one of them is down.
    pub fn advised_replicas(&self) -> u32 {
        self.replicas.try_into().unwrap()
    }

    /// Sets how long a primary must be silent before a failover begins: Sentinel's
    /// `down-after-milliseconds`, or `cluster-node-timeout`. It is 1 s at first, or 15 s with TLS.
    pub fn set_down_after(&self, silence: Duration) {
        let ms = silence.as_millis().to_string();
        match self.options.topology {
            Topology::Single => panic!("a single Redis can't fail over"),
            Topology::Sentinel => sentinel::set_down_after(&self.sentinels, &ms),
            Topology::Cluster => cluster::set_node_timeout(&self.servers, &ms),
        }
    }

    /// The logs of all servers and sentinels in order of time. Each line begins with the port of
    /// the one that wrote it.
    pub fn log(&self) -> String {
        let mut lines = Vec::new();
        for server in self.all_servers() {
            // A line begins with a process id and a role, and then has the time.
            let log = server.log();
            let timed = log.lines().filter_map(|line| line.split_once(' '));
            lines.extend(timed.map(|(role, text)| {
                let time: Vec<_> = text.split(' ').take(4).collect();
                (time.join(" "), format!("{} {role} {text}\n", server.port))
            }));
        }
        lines.sort_by(|(earlier, _), (later, _)| earlier.cmp(later));
        lines.into_iter().map(|(_, line)| line).collect()
    }

    /// Sends SIGKILL to every server.
    pub fn kill(&self) {
        self.all_servers().for_each(Server::kill);
    }

    /// Kills whatever runs, and starts it all again with its data.
    pub fn restart(&self) {
        self.kill();
        self.recover();
    }

    pub fn restart_empty(&self) {
        self.kill();
        self.servers.iter().for_each(Server::wipe);
        self.recover();
    }

    /// Kills a primary, waits for its successor, and brings it back as a replica.
    pub fn fail_over(&self) {
        assert_ne!(self.options.topology, Topology::Single, "a single Redis can't fail over");
        self.kill_primary();
        self.await_service();
        self.recover();
    }

    /// Sends SIGKILL to the primary with the most keys.
    pub fn kill_primary(&self) {
        self.fullest_primary().kill();
    }

    /// Sends SIGKILL to the primary with the most keys, and starts it again with its data after
    /// `delay`, as a kubelet does. A delay a little under [`Redis::set_down_after`] brings it back
    /// as a primary while a failover is under way.
    ///
    /// Returns once that server answers. [`Redis::recover`] then waits for any failover to end.
    pub fn restart_primary_after(&self, delay: Duration) {
        let primary = self.fullest_primary();
        primary.kill();
        std::thread::sleep(delay);
        primary.start();
    }

    /// Sends SIGSTOP to the primary with the most keys. Its connections stay open.
    pub fn pause_primary(&self) {
        self.fullest_primary().set_paused(true);
    }

    /// Has a sentinel promote a replica. The old primary stays up, and doesn't know, until
    /// [`Redis::recover`].
    pub fn force_failover(&self) {
        let old = self.fullest_primary().port.number;
        wait_until("a sentinel starts a failover", || {
            self.sentinels[0].try_run::<()>(&["SENTINEL", "FAILOVER", sentinel::NAME]).is_ok()
        });
        wait_until("the sentinels name another primary", || {
            sentinel::primary(&self.servers, &self.sentinels)
                .is_some_and(|server| server.port.number != old)
        });
    }

    /// Waits until every key has a working primary. It may have no replica yet.
    pub fn await_service(&self) {
        wait_until("Redis serves", || match self.options.topology {
            Topology::Single => self.servers[0].is_primary(),
            Topology::Sentinel => sentinel::primary(&self.servers, &self.sentinels).is_some(),
            Topology::Cluster => cluster::serves(&self.servers),
        });
    }

    /// Resumes or starts each server that is not up, and waits until all are ready for the next
    /// fault.
    pub fn recover(&self) {
        for server in self.all_servers().filter(|server| !server.is_up()) {
            if server.is_paused() { server.set_paused(false) } else { server.start() }
        }
        self.settle();
    }

    /// Moves half of the slots that hold keys, and all that have subscribers, to other primaries.
    /// Returns how many moved.
    pub fn reshard(&self) -> usize {
        assert_eq!(self.options.topology, Topology::Cluster, "only a cluster has slots");
        cluster::reshard(&self.servers, self.options.acl)
    }

    /// Moves the slot of a hash tag to another primary, this many keys at a time.
    pub fn move_slot(&self, tag: &str, keys_at_once: usize) {
        cluster::move_slot(&self.servers, self.options.acl, tag, keys_at_once);
    }

    /// Runs a command on the primary that has its key.
    pub fn on_owner<T: FromRedisValue>(&self, command: &[&str]) -> T {
        self.primaries()
            .find_map(|primary| primary.try_run(command).ok())
            .expect("a primary that runs it")
    }

    /// Closes every subscriber's connection.
    pub fn cut_subscriptions(&self) {
        self.on_primaries::<()>(&["CLIENT", "KILL", "TYPE", "pubsub"]);
    }

    /// Returns the process ids of the primaries and replicas that are running.
    pub fn process_ids(&self) -> Vec<u32> {
        self.servers.iter().filter_map(Server::process_id).collect()
    }

    pub fn key_count(&self) -> usize {
        self.on_primaries::<usize>(&["DBSIZE"]).into_iter().sum()
    }

    /// Counts the subscribers of every channel, except for the sentinels' own channels.
    pub fn subscription_count(&self) -> usize {
        let (list, count) = match self.options.topology {
            Topology::Cluster => ("SHARDCHANNELS", "SHARDNUMSUB"),
            _ => ("CHANNELS", "NUMSUB"),
        };
        let on_one = |server: &Server| -> usize {
            let channels: Vec<String> = server.run(&["PUBSUB", list]);
            let ours = channels.iter().filter(|channel| !channel.starts_with("__sentinel__"));
            ours.map(|channel| server.run::<(Value, usize)>(&["PUBSUB", count, channel]).1).sum()
        };
        self.servers.iter().filter(|server| server.is_up()).map(on_one).sum()
    }

    /// Runs a command on each working primary, as an administrator.
    pub fn on_primaries<T: FromRedisValue>(&self, command: &[&str]) -> Vec<T> {
        self.primaries().map(|primary| primary.run(command)).collect()
    }

    /// Sends SIGSTOP to every replica, until [`Redis::recover`].
    pub fn pause_replicas(&self) {
        let replicas = self.servers.iter().filter(|server| server.is_up() && !server.is_primary());
        replicas.for_each(|replica| replica.set_paused(true));
    }

    fn settle(&self) {
        wait_until("Redis has settled", || match self.options.topology {
            Topology::Single => true,
            Topology::Sentinel => sentinel::settle(&self.servers, &self.sentinels),
            Topology::Cluster => cluster::is_settled(&self.servers),
        });
    }

    fn all_servers(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter().chain(&self.sentinels)
    }

    fn primaries(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter().filter(|server| server.is_primary())
    }

    fn fullest_primary(&self) -> &Server {
        self.primaries()
            .max_by_key(|server| server.run::<usize>(&["DBSIZE"]))
            .expect("a working primary")
    }
}
