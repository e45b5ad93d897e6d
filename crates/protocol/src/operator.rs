//! The bodies of the routes that need the operator's key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::Report;
use crate::{MatchId, Player, Terms};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewMatch {
    /// By seat.
    pub players: [Entrant; 2],
    pub terms: Terms,
}

/// A player, by exactly one of `id` and `subject`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Entrant {
    pub id: Option<String>,
    /// The `sub` of the host platform's tokens. An account is made for one that is new.
    pub subject: Option<String>,
    /// What to call such a new account.
    pub name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedMatch {
    pub id: MatchId,
    pub players: [Player; 2],
}

#[derive(Serialize, JsonSchema)]
pub struct Feed {
    /// Oldest first.
    pub results: Vec<Report>,
    /// The `after` of the next request, also when there was nothing new.
    pub cursor: String,
    pub has_more: bool,
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
pub struct Moderation {
    pub name: Option<String>,
    pub banned: Option<bool>,
}
