//! Views of live matches, reviews and timelines of ended ones, and the phrases that players exchange.

mod lookup;
mod phrases;
mod post_game;
mod queries;
mod review;
mod routes;
mod state;

pub use lookup::find_match;
pub use phrases::say;
pub use review::review_rows;
pub use routes::routes;
pub use state::{Matches, REVIEW_RATE};
