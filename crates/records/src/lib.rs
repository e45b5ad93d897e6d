//! Accounts, ratings and history, in SQLite or PostgreSQL, and the logins of a host platform.
//!
//! [`Records`] knows nothing of the cluster: the lobby brings it results, and mirrors its
//! revocations to the store. Every call ends within a bounded time, and can be repeated.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod account;
mod address;
mod database;
mod error;
mod guest;
mod history;
mod jwks;
mod member;
mod name;
mod password;
mod platform;
mod profile;
pub mod rating;
mod recording;
mod revision;
mod schema;

pub use address::Address;
pub use database::Records;
pub use error::Error;
pub use history::Page;
pub use jwks::KeySource;
pub use member::Member;
pub use name::login_form;
pub use platform::{Identity, Platform};
pub use recording::Finished;
pub use schema::{Health, check};
