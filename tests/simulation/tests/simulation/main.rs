//! The tests on virtual time: random seeds, and scripted scenarios.

mod duel;
mod scripts;
mod seeds;
