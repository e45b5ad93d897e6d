//! What releases have stored and sent. These samples are only ever added to.

mod bus;
mod logs;
mod mutation;
mod tournaments;
