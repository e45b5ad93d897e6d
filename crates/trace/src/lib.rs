//! Sends sampled OpenTelemetry traces to a collector, over OTLP/HTTP.
//!
//! Until [`Exporter::start`] is called, every function here returns `None` at once. A span holds its
//! name, its times and a match's id, and nothing that a player has typed.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod exporter;
mod span;

pub use exporter::{Exporter, Settings};
pub use span::Span;
