//! The WebSocket messages that a client sends to the server.

use std::fmt;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{ErrorCode, Failure, Level, Terms};

/// The longest message that a client may send, fragments joined.
pub const MAX_MESSAGE_BYTES: usize = 4096;

/// One text frame from a client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    /// With an id, the command gets exactly one `ok` or `error`. Without, only errors are sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    #[serde(flatten)]
    pub command: Command,
}

// Ids are plain strings here, so that a malformed id gets the same answer as an unknown one, and
// not `bad_message`.
/// What a client asks the server to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// Identifies the player. It must be the first command, and arrive within 10 s of connecting.
    Hello {
        token: String,
    },
    /// Does nothing. Send it with an `id` to check that the socket still works.
    Ping,
    Offer {
        terms: Terms,
        #[serde(default)]
        private: bool,
    },
    Cancel {
        offer: String,
    },
    Accept {
        offer: String,
    },
    /// Pairs you with the next player who seeks the same terms. It replaces any seek of yours.
    Seek {
        terms: Terms,
    },
    Unseek,
    /// Starts a match against a bot.
    Practice {
        terms: Terms,
        level: Level,
        /// Keeps your seek open. If a rival is found, the match against the bot is cancelled.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        keep_seek: bool,
    },
    Ready {
        r#match: String,
        secret: Digits,
    },
    /// `index` counts your own guesses from 0.
    Guess {
        r#match: String,
        index: u64,
        digits: Digits,
    },
    Resign {
        r#match: String,
    },
    Rematch {
        r#match: String,
    },
    /// Turns down a rematch, or takes back your own request.
    Decline {
        r#match: String,
    },
    Watch {
        r#match: String,
    },
    Unwatch {
        r#match: String,
    },
    /// Enters a tournament, also after its start, or after leaving it or being left out.
    Join {
        tournament: String,
    },
    /// Stops your pairings in a tournament. Your points stay, and a match in play goes on.
    Leave {
        tournament: String,
    },
    /// Makes an offer that only this player can accept, and tells them of it. `cancel` withdraws it.
    Challenge {
        player: String,
        terms: Terms,
    },
    /// Turns down a challenge that was made to you.
    DeclineChallenge {
        offer: String,
    },
    /// Sends a set phrase to your rival, during or after a match.
    Say {
        r#match: String,
        phrase: Phrase,
    },
}

/// All that players can say to each other. Each client shows it in its own player's language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phrase {
    Hello,
    GoodLuck,
    SoClose,
    Oops,
    WellPlayed,
    GoodGame,
    Thanks,
    Goodbye,
}

/// A code, always as a string. Spaces are dropped, and full-width digits are read as ASCII.
#[derive(Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Digits(pub String);

/// A [`Request`] whose `type` must be a string. Without the extra check, serde would accept a
/// number as the index of a [`Command`] variant.
#[derive(Deserialize)]
struct Frame {
    id: Option<i64>,
    #[serde(flatten)]
    command: Command,
    #[serde(flatten)]
    _tag: Tag,
}

#[derive(Deserialize)]
struct Tag {
    #[serde(rename = "type")]
    _name: String,
}

impl Request {
    /// Parses a text frame. An error includes the frame's `id` if that could be read, so that the
    /// reply can quote it.
    pub fn parse(text: &str) -> Result<Self, (Option<i64>, Failure)> {
        let frame = serde_json::from_str::<Frame>(text);
        frame.map(|frame| Self { id: frame.id, command: frame.command }).map_err(|error| {
            let value = serde_json::from_str::<Value>(text);
            let id = value.as_ref().ok().and_then(|value| value.get("id"));
            let cause = match &value {
                Err(syntax) => format!("this is not JSON: {syntax}"),
                Ok(value) if !value.is_object() => "a message is one JSON object".to_owned(),
                Ok(_) if id.is_some_and(|id| !id.is_i64() && !id.is_null()) => {
                    "id must be an integer".to_owned()
                }
                Ok(_) => error.to_string(),
            };
            (id.and_then(Value::as_i64), Failure::new(ErrorCode::BadMessage, cause))
        })
    }
}

impl<'de> Deserialize<'de> for Digits {
    // serde's own errors would quote the value, which may be a secret.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            Value::Number(_) => Err(D::Error::custom(
                "send a code as a JSON string: a number would lose its leading zeros",
            )),
            _ => Err(D::Error::custom("send a code as a JSON string")),
        }
    }
}

impl fmt::Debug for Digits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("****")
    }
}
