//! Real Redis, PostgreSQL, PgBouncer and Prometheus servers, on loopback and in temporary folders.
//! Each ends when it is dropped, or when the test's process ends.
//!
//! Every method blocks until its work is done. An async test that must go on meanwhile shares the
//! server in an `Arc`, and calls it through `spawn_blocking`.

mod certificate;
mod child;
mod database;
mod pgbouncer;
mod port;
mod prometheus;
mod redis;

pub use ::redis::Value;

pub use self::certificate::certificate_authority;
pub use self::database::Database;
pub use self::pgbouncer::PgBouncer;
pub use self::prometheus::Prometheus;
pub use self::redis::{ACL_RULE, Options, PASSWORD, PREFIX, Redis, SENTINEL_ACL_RULE, Topology};
