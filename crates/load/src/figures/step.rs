use clap::ValueEnum;
use picas_protocol::Command;
use serde::{Deserialize, Serialize};

/// What is timed. `docs/load.md` says where each step begins and ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Step {
    Connect,
    Reconnect,
    Pairing,
    RatedPairing,
    Ok,
    Move,
    BotMove,
    Record,
    Offer,
    Accept,
    Seek,
    Practice,
    Rematch,
    Ready,
    Resign,
    Watch,
    Guest,
    Register,
    Login,
    PlatformLogin,
    List,
    LiveList,
    History,
    Review,
    Leaderboard,
    Join,
    NextPairing,
    Standings,
    Challenge,
    Daily,
    DailyGuess,
}

impl Step {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// The step that times a command's answer. A guess has none, as it is timed by its schedule.
    pub fn of(command: &Command) -> Option<Self> {
        Some(match command {
            Command::Offer { .. } => Self::Offer,
            Command::Accept { .. } => Self::Accept,
            Command::Seek { .. } => Self::Seek,
            Command::Practice { .. } => Self::Practice,
            Command::Rematch { .. } => Self::Rematch,
            Command::Ready { .. } => Self::Ready,
            Command::Resign { .. } => Self::Resign,
            Command::Watch { .. } => Self::Watch,
            Command::Join { .. } => Self::Join,
            Command::Challenge { .. } => Self::Challenge,
            _ => return None,
        })
    }

    /// Most players arrive and pair during the ramp, so only the steps of play wait for the warm-up.
    pub fn waits_for_warm_up(self) -> bool {
        matches!(self, Self::Ok | Self::Move | Self::BotMove | Self::List)
    }
}
