//! The wire format, pinned as JSON text so that a renamed field or type can't pass.

mod commands;
mod fuzz;
mod messages;
mod names;
mod schema;
