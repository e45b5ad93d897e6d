//! The bodies of the routes by which a player logs in, and looks after their own data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Player;
use crate::record::{MatchRecord, Profile};

#[derive(Deserialize, JsonSchema)]
pub struct Login {
    pub name: String,
    /// From 8 to 256 characters.
    pub password: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct PlatformLogin {
    /// Signed by the host platform.
    pub jwt: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct PasswordChange {
    pub password: String,
    pub new_password: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Deletion {
    /// Needed if the player has one.
    pub password: Option<String>,
}

/// What only the player and the operator may know.
#[derive(Serialize, JsonSchema)]
pub struct Membership {
    pub player: Player,
    pub has_password: bool,
    /// Who they are to the host platform.
    pub subject: Option<String>,
    pub banned: bool,
}

/// All that is kept of a player.
#[derive(Serialize, JsonSchema)]
pub struct Export {
    pub membership: Membership,
    pub profile: Profile,
    /// Up to 1,000, newest first.
    pub matches: Vec<MatchRecord>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}
