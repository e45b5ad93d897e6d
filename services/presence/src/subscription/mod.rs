//! The matches that are played or watched through this node.
//!
//! For each of them the node sends the match's owner the players' commands, and a report of who is
//! connected and what their clocks read. It repeats both until they are answered. The owner sends
//! back events and views, which the node relays to the sockets.

mod commands;
mod delivery;
mod pacing;
mod relay;
mod reports;
mod state;
mod table;
mod viewers;

pub use relay::Update;
pub use table::Subscriptions;
