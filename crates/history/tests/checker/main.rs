//! Small histories built by hand. For each violation, one passes and a slightly different one fails.

mod consistency;
mod duel;
mod fair_time;
mod stalls;
