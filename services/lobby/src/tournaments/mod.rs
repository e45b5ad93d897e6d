//! Tournaments. Each has one owner among the lobbies, which runs its actor and answers for it. Any lobby
//! takes requests, and passes them to that owner.
//!
//! | module | job |
//! |---|---|
//! | `routes`, `downloads`, `spreadsheet` | the HTTP API |
//! | `creation`, `schedules` | new tournaments, and those that recur |
//! | `reader` | asks a tournament's owner, and caches what everyone may see |
//! | `owner` | runs an actor for each tournament that this lobby owns |
//! | `actor` | one tournament: decides, appends to the log and answers |
//! | `commands`, `views`, `clock` | its decisions on requests, its answers and its time |
//! | `supervisor`, `launch` | start each pairing's match, and follow it to its end |
//! | `storage`, `archive` | loading a tournament, and closing it |

mod actor;
pub mod archive;
mod blocks;
mod clock;
mod commands;
mod context;
mod creation;
mod downloads;
mod inbox;
mod launch;
mod owner;
mod reader;
mod routes;
mod schedules;
mod spreadsheet;
mod state;
mod storage;
mod supervisor;
mod tally;
mod views;

pub use routes::routes;
pub use state::Tournaments;
