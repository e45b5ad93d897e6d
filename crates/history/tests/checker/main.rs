//! Tests the checker on small scripted histories. For each violation, one history passes and a
//! slightly different one fails.

mod consistency;
mod duel;
mod fair_time;
mod stalls;
mod tournament;
