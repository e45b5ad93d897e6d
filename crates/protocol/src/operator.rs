//! The bodies of the routes that need the operator's key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::FeedResult;
use crate::{MatchId, MatchResult, Player, Terms};

/// The operator's request to start a match between two players.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewMatch {
    /// By seat.
    pub players: [Entrant; 2],
    pub terms: Terms,
    /// Whether it is in the list of matches in play. It is not by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public: Option<bool>,
    /// The seat that moves first. By default it is drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1))]
    pub first: Option<u8>,
    /// Up to 200 characters, which come back with the result in the feed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// How long the players have to arrive, from 1 s to 24 h. Each clock then starts when its player does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_ms: Option<u64>,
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

/// A match that the operator has called off.
#[derive(Serialize, JsonSchema)]
pub struct CancelledMatch {
    pub id: MatchId,
    pub result: MatchResult,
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

/// Changes to a player. A field that is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
pub struct Moderation {
    pub name: Option<String>,
    /// Without `ban_ms`, a ban has no end.
    pub banned: Option<bool>,
    /// Bans the player for this long, up to ten years.
    pub ban_ms: Option<u64>,
    /// Why the player is banned, in up to 500 characters. They are shown it until the ban is lifted.
    pub reason: Option<String>,
    /// Why the change is made, for the audit log alone. By default it is `reason`.
    pub note: Option<String>,
    /// False takes them off the leaderboard.
    pub ranked: Option<bool>,
    /// Whether the account may use the moderators' routes. Only the operator can change this.
    pub moderator: Option<bool>,
    /// Whether a program plays the account. Only the operator can change this.
    pub bot_account: Option<bool>,
}
