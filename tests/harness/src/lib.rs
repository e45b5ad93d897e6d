//! Everything that the tests on real processes and sockets share: the system tests, the fault
//! trials, the benchmarks, the upgrade test and the store's tests.
//!
//! - [`servers`] starts Redis, PostgreSQL and Prometheus.
//! - [`process`] starts one `picas`, and [`deployment`] starts several with their servers.
//! - [`player`] connects to a deployment and plays.
//! - [`proxy`] sits on a connection, and delays, drops or changes what passes.
//!
//! Every function panics on failure, and a test that panics prints the logs of its processes.
//! Ports and folders are never shared, so tests can run side by side in threads or in processes.
//!
//! The binary is `$PICAS_BIN`, or else `target/debug/picas`. Build it first, as `tests/run` does.

pub mod deployment;
pub mod http;
pub mod player;
pub mod process;
pub mod proxy;
pub mod servers;
pub mod wait;
