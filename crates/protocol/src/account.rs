//! The bodies of the HTTP routes for logging in, and for managing a player's own account and data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Player;
use crate::record::{MatchRecord, Profile};

/// The name and password of an account.
#[derive(Deserialize, JsonSchema)]
pub struct Login {
    pub name: String,
    /// From 8 to 256 characters.
    pub password: String,
}

/// A request to log in with a token from the platform that hosts this server.
#[derive(Deserialize, JsonSchema)]
pub struct PlatformLogin {
    /// Signed by the host platform.
    pub jwt: String,
}

/// A request to replace the current password, `password`, with `new_password`.
#[derive(Deserialize, JsonSchema)]
pub struct PasswordChange {
    pub password: String,
    pub new_password: String,
}

/// A request to delete the player's own data.
#[derive(Deserialize, JsonSchema)]
pub struct Deletion {
    /// Required if the player has a password.
    pub password: Option<String>,
}

/// A player's account details, which only they and the operator may read.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Membership")]
pub struct AccountDetails {
    pub player: Player,
    pub has_password: bool,
    /// The player's id on the host platform: the `sub` of its tokens.
    pub subject: Option<String>,
    pub banned: bool,
}

/// All the data that the server keeps about a player, with one page of their matches.
#[derive(Serialize, JsonSchema)]
pub struct Export {
    pub membership: AccountDetails,
    pub profile: Profile,
    /// Up to 1,000, newest first.
    pub matches: Vec<MatchRecord>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}
