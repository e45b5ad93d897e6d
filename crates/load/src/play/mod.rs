//! The simulated players. Each module uses only those above it in this list.
//!
//! | Module | Job |
//! |---|---|
//! | `local_fault`, `tasks`, `run` | The schedule and the counters, which all players share |
//! | `recorder`, `records` | Check a match's frames, and its result in the database |
//! | `login`, `listener`, `player`, `pool` | Log players in, hold their sockets, and reuse them |
//! | `script`, `duel`, `daily` | Plan one match and play it, or play a daily code |
//! | `pairing`, `series` | Start each kind of match, and follow it to its record |
//! | `vacancies`, `visitors`, `tournament`, `workload` | Decide who comes, and when |

mod daily;
mod duel;
mod listener;
pub mod local_fault;
pub mod login;
mod pairing;
mod player;
mod pool;
mod recorder;
mod records;
pub mod run;
mod script;
mod series;
mod tasks;
mod tournament;
mod vacancies;
mod visitors;
pub mod workload;
