//! The bots and the review, checked against the rules' own marker.

mod board;
mod bots;
mod first_match;
mod review;
