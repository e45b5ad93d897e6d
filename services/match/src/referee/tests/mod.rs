//! Tests the referee against the four rules of fair time in `docs/promises.md`.
//!
//! Each test is a list of steps, which `script` runs. Player `A` moves first. The referee acts on a
//! deadline 50 ms after it is due.

mod deadlines;
mod rule_1_connected;
mod rule_2_outages;
mod rule_3_dropped;
mod rule_4_leaving;
mod script;
mod takeovers;
