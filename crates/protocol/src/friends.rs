//! The bodies of the routes for following and blocking players.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MatchId, Player};

/// A request to follow or to block a player.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedPlayer {
    /// The player's id.
    pub player: String,
}

/// The players whom the caller follows: those who are online first, and then by name.
#[derive(Serialize, JsonSchema)]
pub struct FriendList {
    pub players: Vec<Friend>,
}

/// A followed player, and what they are doing.
#[derive(Serialize, JsonSchema)]
pub struct Friend {
    pub player: Player,
    pub status: Status,
    /// Their live match, if it is public or they follow the caller too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#match: Option<MatchId>,
}

/// A player who hides their status is `offline`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FriendStatus")]
pub enum Status {
    Online,
    Playing,
    Offline,
}

/// Players who were searched for, or whom the caller has blocked.
#[derive(Serialize, JsonSchema)]
pub struct PlayerList {
    pub players: Vec<ListedPlayer>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedPlayer {
    pub player: Player,
}

impl From<Vec<Player>> for PlayerList {
    fn from(players: Vec<Player>) -> Self {
        Self { players: players.into_iter().map(|player| ListedPlayer { player }).collect() }
    }
}

/// How the caller stands to another player. It never says whether that player has blocked them.
#[derive(Serialize, JsonSchema)]
pub struct Relation {
    pub follows: bool,
    pub blocks: bool,
    /// The caller's wins and losses against them, in their last 1,000 matches from each seat.
    pub wins: u64,
    pub losses: u64,
}

/// What a player's followers may see.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Privacy {
    /// Whether they always appear to be offline.
    pub hides_status: bool,
}
