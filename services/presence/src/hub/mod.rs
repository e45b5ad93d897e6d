//! The work that involves more than one feature. It all runs on one thread, and never blocks.

mod messages;
mod requests;
mod state;
mod tick;
mod welcome;

pub use state::Hub;
pub use welcome::spawn_store_task;
