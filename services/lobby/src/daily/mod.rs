//! The daily code: one secret for each date, which every player can try to crack alone.

mod code;
mod routes;

pub use routes::{DailyCodes, routes};
