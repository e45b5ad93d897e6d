//! Guests, accounts, logins, and the operator's moderation of players.

mod guest_writer;
mod limits;
mod moderation;
mod revision_sync;
mod routes;
mod state;

pub use routes::routes;
pub use state::Accounts;
