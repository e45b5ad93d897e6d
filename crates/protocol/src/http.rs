//! The bodies of `/api/v1`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ErrorCode, MatchId, Offer, Player, Row, Terms};

/// The header of `/healthz` that names the running release.
pub const VERSION_HEADER: &str = "picas-version";

/// A request to create a guest player, or to rename one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewGuest {
    /// If this is left out, the server makes up a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// A player, and the token with which they authenticate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Credentials {
    pub token: String,
    pub player: Player,
}

/// One page of the open public offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OfferPage {
    pub offers: Vec<Offer>,
    /// How many there are on all pages.
    pub total: usize,
}

/// One page of a seat's guesses.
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

/// Says that the operator has stopped new matches from starting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Maintenance {
    /// The operator's own words for players, if any.
    pub notice: Option<String>,
}

/// How many players are waiting for a match on these terms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Queue {
    pub terms: Terms,
    pub count: u64,
}

/// The public matches that are being played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LiveMatches {
    /// The newest 50 that are public.
    pub matches: Vec<LiveMatch>,
    pub total: u64,
}

/// A match that is being played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LiveMatch {
    pub id: MatchId,
    pub players: [Player; 2],
    pub terms: Terms,
}

/// Whether each player of an ended match is available for a rematch, and has asked for one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rematch {
    pub seats: [RematchState; 2],
    /// The rematch, once it has started.
    pub next: Option<MatchId>,
}

/// One player's state with regard to a rematch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Stance")]
pub enum RematchState {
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
