//! Stores accounts, ratings and match history in SQLite or PostgreSQL. It also verifies logins from
//! a host platform, which is a site that embeds Picas and has its own users, and sends it results.
//!
//! [`Records`] knows nothing about the cluster. The lobby passes it the results of matches, and
//! copies its token revocations to the store. Every call finishes within a bounded time, and is
//! safe to retry.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod account;
mod address;
mod connection;
mod daily;
mod database;
mod deletion;
mod departed;
mod error;
mod expiry;
mod feed;
mod guest;
mod health;
mod history;
mod http_client;
mod jwks;
mod ladder;
mod member;
mod moderation;
mod name;
mod name_claim;
mod name_filter;
mod password;
mod platform;
mod pool;
mod profile;
mod progress;
pub mod rating;
mod rating_update;
mod recording;
mod recovery;
mod relation;
mod revision;
mod schema;
mod tournament;
mod webhook;

pub use address::Address;
pub use daily::{DailyState, MarkedGuess};
pub use database::Records;
pub use departed::Departure;
pub use error::Error;
pub use feed::Follower;
pub use health::{Health, check};
pub use history::Page;
pub use jwks::KeySource;
pub use ladder::Ladder;
pub use member::Member;
pub use moderation::{Ban, Judge, PlayerChanges};
pub use name::login_form;
pub use name_filter::is_offensive;
pub use platform::{Identity, Platform};
pub use progress::Guessing;
pub use recording::FinishedMatch;
pub use recovery::RecoveryCode;
pub use relation::Followed;
pub use schema::SCHEMA_VERSION;
pub use tournament::{FinishedTournament, Finisher};
pub use webhook::{Webhook, WebhookKeys};
