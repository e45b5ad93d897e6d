//! The error codes that the WebSocket and the HTTP API share.

use std::time::Duration;

use picas_rules::ActionError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        /// Why a command or request was refused. Later releases may add codes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum ErrorCode {
            $(#[serde(rename = $name)] $variant,)*
            #[serde(other, rename = "unknown")]
            #[schemars(skip)]
            Unknown,
        }

        impl ErrorCode {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Unknown => "unknown",
                }
            }
        }
    };
}

codes! {
    AccountRequired "account_required",
    AlreadyPlaying "already_playing",
    AlreadyReady "already_ready",
    AlreadyRegistered "already_registered",
    BadMessage "bad_message",
    BadRequest "bad_request",
    Banned "banned",
    Forbidden "forbidden",
    InvalidCode "invalid_code",
    InvalidName "invalid_name",
    InvalidPassword "invalid_password",
    InvalidTerms "invalid_terms",
    KeyReused "key_reused",
    ListFull "list_full",
    Maintenance "maintenance",
    MatchLive "match_live",
    MatchOver "match_over",
    MethodNotAllowed "method_not_allowed",
    NameFixed "name_fixed",
    NameTaken "name_taken",
    NoDatabase "no_database",
    NoSuchMatch "no_such_match",
    NoSuchPlayer "no_such_player",
    NoSuchTournament "no_such_tournament",
    NotAPlayer "not_a_player",
    NotFound "not_found",
    NotHost "not_host",
    NotYourTurn "not_your_turn",
    OffensiveName "offensive_name",
    OfferGone "offer_gone",
    OwnOffer "own_offer",
    OwnerAway "owner_away",
    Paused "paused",
    PeopleOnly "people_only",
    RateLimited "rate_limited",
    Removed "removed",
    ServerFull "server_full",
    SwitchedOff "switched_off",
    TooLarge "too_large",
    TooManyGuesses "too_many_guesses",
    TooManyOffers "too_many_offers",
    TooManyTournaments "too_many_tournaments",
    TooManyWatches "too_many_watches",
    TournamentFull "tournament_full",
    TournamentOver "tournament_over",
    Unauthorized "unauthorized",
    Unavailable "unavailable",
    WrongIndex "wrong_index",
    WrongPassword "wrong_password",
}

/// Why a command was refused: a code for programs to act on, and an English message for developers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{}: {message}", code.name())]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
    /// With `rate_limited` and `paused`: how long to wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), retry_after_ms: None }
    }

    pub fn unavailable() -> Self {
        Self::new(ErrorCode::Unavailable, "the server can't answer now; it is safe to try again")
    }

    pub fn rate_limited(message: impl ToString, retry_after: Duration) -> Self {
        let retry_after_ms = Some(retry_after.as_millis() as u64 + 1);
        Self { retry_after_ms, ..Self::new(ErrorCode::RateLimited, message) }
    }

    pub fn server_full() -> Self {
        Self::new(ErrorCode::ServerFull, "the server is full; try again in a minute")
    }

    pub fn no_such_match() -> Self {
        Self::new(ErrorCode::NoSuchMatch, "there is no match with this id")
    }

    pub fn no_such_player() -> Self {
        Self::new(ErrorCode::NoSuchPlayer, "there is no player with this id")
    }

    pub fn no_such_tournament() -> Self {
        Self::new(ErrorCode::NoSuchTournament, "there is no such tournament")
    }

    pub fn account_required() -> Self {
        Self::new(ErrorCode::AccountRequired, "a rated match needs an account")
    }

    pub fn people_only() -> Self {
        Self::new(
            ErrorCode::PeopleOnly,
            "a bot account plays only casual matches, by challenge or invitation",
        )
    }

    pub fn already_registered() -> Self {
        Self::new(ErrorCode::AlreadyRegistered, "this token is an account's already")
    }

    pub fn name_fixed() -> Self {
        Self::new(ErrorCode::NameFixed, "the operator has set your name")
    }

    pub fn wrong_login() -> Self {
        Self::new(ErrorCode::Unauthorized, "no account has this name and password")
    }

    pub fn wrong_recovery_code() -> Self {
        Self::new(ErrorCode::Unauthorized, "no account has this name and recovery code")
    }

    pub fn banned() -> Self {
        Self::new(ErrorCode::Banned, "the operator has banned this player")
    }

    pub fn not_a_player() -> Self {
        Self::new(ErrorCode::NotAPlayer, "you are not one of this match's players")
    }

    pub fn match_live() -> Self {
        Self::new(ErrorCode::MatchLive, "this match has not ended")
    }

    pub fn offer_gone() -> Self {
        Self::new(ErrorCode::OfferGone, "this offer was taken or withdrawn, or never existed")
    }
}

impl From<ActionError> for Failure {
    fn from(refusal: ActionError) -> Self {
        let code = match refusal {
            ActionError::MatchOver => ErrorCode::MatchOver,
            ActionError::InvalidCode(_) => ErrorCode::InvalidCode,
            ActionError::AlreadyReady => ErrorCode::AlreadyReady,
            ActionError::NotYourTurn => ErrorCode::NotYourTurn,
            ActionError::WrongIndex { .. } => ErrorCode::WrongIndex,
        };
        Self::new(code, refusal)
    }
}
