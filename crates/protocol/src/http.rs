//! The bodies of `/api/v1`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ErrorCode, MatchId, Offer, Player, Row, Terms};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewGuest {
    /// The server makes one up if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Credentials {
    pub token: String,
    pub player: Player,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OfferPage {
    pub offers: Vec<Offer>,
    /// How many there are on all pages.
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RowPage {
    pub rows: Vec<Row>,
    /// The `from` of the next page; null on the last.
    pub next: Option<u64>,
}

/// How busy the server is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    /// Players with a socket. One with sockets on two nodes counts twice.
    pub online: u64,
    /// People in live matches.
    pub playing: u64,
    /// The 50 longest queues for quick play.
    pub seeks: Vec<Queue>,
    /// While this is not null, no match starts.
    pub maintenance: Option<Maintenance>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Maintenance {
    /// The operator's own words for players, if any.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Queue {
    pub terms: Terms,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LiveMatches {
    /// The newest 50 that are public.
    pub matches: Vec<LiveMatch>,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LiveMatch {
    pub id: MatchId,
    pub players: [Player; 2],
    pub terms: Terms,
}

/// Where the players of an ended match stand on playing again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rematch {
    pub seats: [Stance; 2],
    /// The rematch, once it has started.
    pub next: Option<MatchId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Here,
    Asked,
    Declined,
    Away,
    /// In another match.
    Playing,
}

/// An error, as `application/problem+json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub code: ErrorCode,
    pub detail: String,
}
