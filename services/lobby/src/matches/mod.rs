//! Reading matches: views of live ones, and reviews and timelines of ended ones.

mod lookup;
mod post_game;
mod queries;
mod review;
mod routes;
mod state;

pub use lookup::find_match;
pub use routes::routes;
pub use state::{Matches, REVIEW_RATE};
