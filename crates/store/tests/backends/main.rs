//! Tests of the store's backends: the contract that they share, and the behaviour specific to each.

mod check;
mod contract;
mod embedded;
mod faults;
mod fixture;
mod redis;
mod settings;
mod transport;
