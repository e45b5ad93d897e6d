//! Real Redis, PostgreSQL and Prometheus servers for tests, on loopback and in temporary folders, and the faults that befall
//! them. They end when they are dropped, or when the test's process does.
//!
//! The program is `$REDIS_SERVER`, or `redis-server` on the `PATH`. Every method blocks until its
//! work is done, and panics if it can't be. An async test that must go on meanwhile shares the
//! [`Redis`] in an `Arc` and calls it through `spawn_blocking`.

mod certificate;
mod cluster;
mod database;
mod deployment;
mod port;
mod prometheus;
mod sentinel;
mod server;

pub use redis::Value;

pub use self::certificate::certificate_authority;
pub use self::database::Database;
pub use self::deployment::{Options, Redis, Topology};
pub use self::prometheus::Prometheus;

/// The only prefix that the user of [`Options::acl`] may use.
pub const PREFIX: &str = "picas";

/// The least that Picas needs of Redis. A database other than 0 also needs `+select`.
pub const ACL_RULE: &str = "~picas:* &picas:* +evalsha +script|load +get +mget +set +del +pexpire \
    +hget +hmget +hset +hdel +hscan +lindex +lrange +lset +rpush +rpop +wait +publish +subscribe \
    +spublish +ssubscribe +cluster|slots +asking";

/// The least that Picas needs of a sentinel.
pub const SENTINEL_ACL_RULE: &str = "+sentinel|master +sentinel|get-master-addr-by-name";

/// The password of the user `picas`. It has to be percent-encoded in a URL.
pub const PASSWORD: &str = "open@sesame/1";

/// The password of the default user, as whom this crate and the servers themselves connect.
const ADMIN_PASSWORD: &str = "test-admin";
