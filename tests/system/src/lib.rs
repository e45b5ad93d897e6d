//! A harness for tests of whole deployments: real `picas` processes and real sockets.
//!
//! It speaks raw JSON, so that a test sees what an outside client would. Everything here panics
//! on failure, and a test that panics prints the logs of its processes.
//!
//! The binary is `$PICAS_BIN`, or else `target/debug/picas`. Build it first: `tests/run` does.

mod http;
mod peer;
mod process;
mod wait;

pub use http::{Answer, get, post, request};
pub use nix::sys::signal::Signal;
pub use peer::{Guest, Peer, RawSocket, raw_socket};
pub use process::{Launch, Process, binary, raise_file_limit};
pub use wait::{PATIENCE, eventually, within};
