//! Results in SQL: recording them, and the routes that read them back as history and ratings.

pub mod archive;
mod assignment;
pub mod eviction;
pub mod pruning;
mod recorder;
mod refusals;
mod routes;
pub mod webhooks;

pub use recorder::Recorder;
pub use routes::{HistoryQuery, routes};
