use picas_protocol::tournament::{Kind, Phase, Tournament};
use picas_protocol::{Name, Player, TournamentId};
use picas_rules::{Millis, Terms};
use picas_tournament::System;
use serde::{Deserialize, Serialize};

/// What is fixed when a tournament is created. It is stored in the first entry of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub name: Name,
    pub system: System,
    pub terms: Terms,
    pub private: bool,
    /// `None` if the operator made it.
    pub host: Option<Player>,
    pub code: String,
    /// Milliseconds since 1970.
    pub created_at: u64,
    /// The time from its creation to its start. `None` if the host starts it.
    pub starts_in: Option<Millis>,
}

impl Definition {
    pub fn starts_at(&self) -> Option<u64> {
        self.starts_in.map(|delay| self.created_at.saturating_add(delay.unsigned()))
    }

    /// The wire form of a tournament that has just been created.
    pub fn show(&self, id: TournamentId) -> Tournament {
        let (kind, rounds, legs, pause, duration) = match self.system {
            System::Arena { duration } => (Kind::Arena, None, None, None, Some(duration)),
            System::Swiss { rounds, legs, pause } => {
                (Kind::Swiss, Some(rounds), Some(legs), Some(pause), None)
            }
        };
        Tournament {
            id,
            name: self.name.clone(),
            kind,
            terms: self.terms.into(),
            rounds,
            legs,
            pause_ms: pause.map(Millis::unsigned),
            duration_ms: duration.map(Millis::unsigned),
            private: self.private,
            starts_in_ms: self.starts_in.map(Millis::unsigned),
            host: self.host.clone().unwrap_or_else(Player::operator),
            official: self.host.is_none(),
            code: self.code.clone(),
            players: 0,
            phase: Phase::Waiting,
            starts_at_ms: self.starts_at(),
            round: None,
            live_matches: 0,
            countdown_ms: self.starts_in.map(Millis::unsigned),
            matches_end_in_ms: None,
            on_hold: false,
        }
    }
}
