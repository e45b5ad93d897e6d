//! Scenarios that are written out step by step. A seed that fails becomes one of these, because any
//! change to the code gives the seed another meaning. The checker judges each of them too.

mod degraded_nodes;
mod match_start;
mod no_free_time;
mod outages;
mod presence_faults;
mod takeovers;
mod tournaments;
