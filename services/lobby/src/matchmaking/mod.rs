//! All the ways in which two players come to play each other. Each of them ends in the same atomic
//! write, which is in `seating`.

mod absence;
mod challenges;
mod offer_list;
mod offers;
mod operator;
mod pairer;
mod pairing;
mod pools;
mod practice;
mod rematch;
mod renaming;
mod routes;
mod seating;
mod seeks;
mod state;
mod writes;

pub use renaming::{rename_in_lobby, rename_in_match};
pub use routes::routes;
pub use seating::{MatchIds, MatchStarter, require_allowed};
pub use state::Matchmaking;
pub use writes::{commit, require_unseated, withdraw_all};
