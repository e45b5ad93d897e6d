use picas_rules::Millis;
use serde::{Deserialize, Serialize};

/// The most players who can join one tournament.
pub const MAX_PLAYERS: usize = 20_000;

/// An arena stops pairing once it has this many matches, which bounds its log. It is as many as the
/// largest Swiss has.
pub const MAX_MATCHES: usize = MAX_PLAYERS * MAX_ROUNDS as usize;

pub(crate) const MAX_ROUNDS: u8 = 30;

/// How players are paired, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum System {
    Arena {
        duration: Millis,
    },
    Swiss {
        rounds: u8,
        /// How many matches each pair plays.
        legs: u8,
        /// The time between two rounds.
        pause: Millis,
    },
}

/// Which of a system's numbers is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidSystem {
    #[error("duration_ms must be from 10000 (10 s) to 86400000 (24 h)")]
    Duration,
    #[error("rounds must be from 1 to {MAX_ROUNDS}")]
    Rounds,
    #[error("legs must be 1 or 2")]
    Legs,
    #[error("pause_ms must be from 0 to 3600000 (1 h)")]
    Pause,
}

impl System {
    pub fn arena(duration: Millis) -> Result<Self, InvalidSystem> {
        match duration.0 {
            10_000..=86_400_000 => Ok(Self::Arena { duration }),
            _ => Err(InvalidSystem::Duration),
        }
    }

    pub fn swiss(rounds: i64, legs: i64, pause: Millis) -> Result<Self, InvalidSystem> {
        let Ok(rounds @ 1..=MAX_ROUNDS) = rounds.try_into() else {
            return Err(InvalidSystem::Rounds);
        };
        let Ok(legs @ 1..=2) = legs.try_into() else { return Err(InvalidSystem::Legs) };
        match pause.0 {
            0..=3_600_000 => Ok(Self::Swiss { rounds, legs, pause }),
            _ => Err(InvalidSystem::Pause),
        }
    }

    pub fn legs(self) -> u8 {
        match self {
            Self::Arena { .. } => 1,
            Self::Swiss { legs, .. } => legs,
        }
    }
}
