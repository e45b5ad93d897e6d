//! The bodies of the HTTP routes for logging in, and for managing a player's own account and data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Player;
use crate::daily::DailyResult;
use crate::http::Credentials;
use crate::moderation::NewReport;
use crate::progress::Progress;
use crate::record::{MatchRecord, Placing, Profile};

/// The name and password of an account.
#[derive(Deserialize, JsonSchema)]
pub struct Login {
    pub name: String,
    /// From 8 to 256 characters.
    pub password: String,
}

/// A request to log in with a password.
#[derive(Deserialize, JsonSchema)]
pub struct PasswordLogin {
    #[serde(flatten)]
    pub login: Login,
    #[serde(flatten)]
    pub options: LoginOptions,
}

/// What any request to log in may add.
#[derive(Deserialize, JsonSchema)]
pub struct LoginOptions {
    /// Gives a banned player a token in place of a refusal. It lets them read the reason, export
    /// their data and log out, and nothing else.
    #[serde(default)]
    pub even_if_banned: bool,
    /// The token of the guest who the player was until now. That guest's daily results,
    /// follows and blocks go to the account, and their other data is deleted when the account's is.
    /// A token that is not a guest's is ignored.
    pub guest_token: Option<String>,
}

/// A request to log in with a token from the platform that hosts this server.
#[derive(Deserialize, JsonSchema)]
pub struct PlatformLogin {
    /// Signed by the host platform.
    pub jwt: String,
    #[serde(flatten)]
    pub options: LoginOptions,
}

/// A request to revoke the tokens of this login.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Logout {
    /// Revokes those of all the player's other logins too.
    #[serde(default)]
    pub everywhere: bool,
}

/// A request to set a new password without knowing the old one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    pub name: String,
    /// Letter case, spaces and dashes don't matter.
    pub recovery_code: String,
    pub new_password: String,
    /// As when logging in.
    pub guest_token: Option<String>,
}

/// A request for a new recovery code, which replaces the old one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecoveryCodeRenewal {
    pub password: String,
}

/// A new recovery code. The server keeps only its hash, so it is shown this once.
#[derive(Serialize, JsonSchema)]
pub struct NewRecoveryCode {
    pub recovery_code: String,
}

/// A token for an account, and the account's new recovery code.
#[derive(Serialize, JsonSchema)]
pub struct AccountCredentials {
    #[serde(flatten)]
    pub credentials: Credentials,
    #[serde(flatten)]
    pub code: NewRecoveryCode,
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
    pub has_recovery_code: bool,
    /// The player's id on the host platform: the `sub` of its tokens.
    pub subject: Option<String>,
    pub banned: bool,
    /// The operator's own words on why the player is banned, if any.
    pub ban_reason: Option<String>,
    /// When the ban ends, in milliseconds since 1970. Null if there is none, or it has no end.
    pub banned_until_ms: Option<u64>,
    /// False if a moderator has taken them off the leaderboard.
    pub ranked: bool,
    pub moderator: bool,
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
    /// The tournaments that they have finished, newest first. Only the first page has them, and
    /// the lists that follow.
    pub tournaments: Vec<Placing>,
    pub follows: Vec<Player>,
    pub blocks: Vec<Player>,
    /// Newest first.
    pub daily: Vec<DailyResult>,
    /// Their reports that no moderator has closed yet.
    pub reports: Vec<NewReport>,
    pub progress: Progress,
    pub hides_status: bool,
}
