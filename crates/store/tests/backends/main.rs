//! The contract that every backend keeps, and what each does beyond it.

mod check;
mod contract;
mod embedded;
mod faults;
mod fixture;
mod redis;
mod settings;
mod transport;
