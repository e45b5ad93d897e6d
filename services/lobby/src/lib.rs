//! The lobby service: accounts, matchmaking, tournaments, results and the web client. It keeps nothing of its own
//! that matters, so any replica can serve any request.
//!
//! Each feature is a folder with its own state and routes. [`Lobby`] creates the features and hands
//! each the others that it uses. In this list, a module may only use those above it:
//!
//! | module | job |
//! |---|---|
//! | `api` | the router, authentication and the OpenAPI document |
//! | `activity` | counts of who is online and playing |
//! | `results` | recording results in SQL; history, ratings, the operator's feed and webhooks |
//! | `matches` | views of live matches, and reviews of ended ones |
//! | `matchmaking` | offers, challenges, quick play, practice, rematches and the operator's matches |
//! | `tournaments` | arenas and Swisses: creating, running and showing them |
//! | `accounts` | guests, logins, and players' own data |
//! | `moderation` | reports, moderators' actions, and the analysis of rated play |
//! | `daily` | the daily code |
//! | `friends` | follows, blocks, and who is online |
//! | `site` | the web client's pages and files |
//! | `commands` | players' commands, which arrive from presence nodes |
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod accounts;
mod activity;
mod api;
mod commands;
mod compression;
mod daily;
mod database;
mod error;
mod friends;
mod host_site;
mod matches;
mod matchmaking;
mod metrics;
mod moderation;
mod platform_users;
mod requests;
mod results;
mod service;
mod settings;
mod site;
mod store_memory;
mod tournaments;
mod ttl_cache;

pub use host_site::{Accent, HostSite, LinkTemplate};
pub use results::archive::unpack as read_archived_log;
pub use service::Lobby;
pub use settings::{Access, NameFilter, Settings};
pub use site::prepare as prepare_site;
pub use tournaments::archive::unpack as read_archived_tournament;
