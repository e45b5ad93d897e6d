//! The bodies of the routes that need the operator's key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::FeedResult;
use crate::{MatchId, Player, Terms};

/// The operator's request to start a match between two players.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewMatch {
    /// By seat.
    pub players: [Entrant; 2],
    pub terms: Terms,
}

/// One player of a match that the operator creates. Give exactly one of `id` and `subject`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Entrant {
    pub id: Option<String>,
    /// The player's id on the host platform: the `sub` of its tokens. If no account has it, one is
    /// created.
    pub subject: Option<String>,
    /// The name for the account, if one is created.
    pub name: Option<String>,
}

/// The match that the operator's request created.
#[derive(Serialize, JsonSchema)]
pub struct CreatedMatch {
    pub id: MatchId,
    pub players: [Player; 2],
}

/// One page of the operator's feed of match results.
#[derive(Serialize, JsonSchema)]
pub struct Feed {
    /// Oldest first.
    pub results: Vec<FeedResult>,
    /// Pass this as `after` in the next request. It is given even if there were no new results.
    pub cursor: String,
    pub has_more: bool,
}

/// The operator's changes to a player. A field that is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
pub struct Moderation {
    pub name: Option<String>,
    pub banned: Option<bool>,
    /// Why the player is banned, in up to 500 characters. They are shown it until the ban is lifted.
    pub reason: Option<String>,
}
