use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Name, PlayerId};

/// The public identity of a guest, an account or a bot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Player {
    pub id: PlayerId,
    pub name: Name,
    /// The level of a practice bot. Left out for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bot: Option<Level>,
    /// True for an account, and left out for a guest. Only account names are unique: a guest can
    /// take any name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub account: bool,
    /// True for an account that a program plays, and otherwise left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bot_account: bool,
    /// They have deleted their data, and the name is a placeholder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
}

/// How well a practice bot plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Easy,
    Medium,
    Hard,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];
}

impl Player {
    pub fn guest(id: PlayerId, name: Name) -> Self {
        Self { id, name, bot: None, account: false, bot_account: false, deleted: false }
    }

    pub fn deleted(id: PlayerId) -> Self {
        Self { deleted: true, ..Self::guest(id, Name::from_stored("Deleted player")) }
    }

    /// Who is shown as the host of the operator's tournaments. Nobody can log in as this player.
    pub fn operator() -> Self {
        let id = "Operator00000000000000".parse().expect("a valid id");
        Self::guest(id, Name::from_stored("Picas"))
    }

    /// The bot of this level. It has a fixed id, and unlike a person can be in many matches at
    /// once.
    pub fn bot(level: Level) -> Self {
        let (id, name) = match level {
            Level::Easy => ("BotEasy000000000000000", "Easy bot"),
            Level::Medium => ("BotMedium0000000000000", "Medium bot"),
            Level::Hard => ("BotHard000000000000000", "Hard bot"),
        };
        Self {
            bot: Some(level),
            ..Self::guest(id.parse().expect("a valid id"), Name::from_stored(name))
        }
    }
}
