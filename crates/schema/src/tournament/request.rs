//! What a tournament's owner is asked, and what it answers.

use picas_protocol::tournament::{Overview, OwnEntry, PairingPage, StandingPage, Tournament};
use picas_protocol::{Player, PlayerId};
use serde::{Deserialize, Serialize};

/// Every request is safe to repeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TournamentRequest {
    Read(TournamentQuery),
    ReadOwnEntry(PlayerId),
    Join(Player),
    Leave(PlayerId),
    /// `by` is the player who asks, or `None` for the operator.
    Manage {
        by: Option<PlayerId>,
        action: HostAction,
    },
}

/// A question whose answer is the same for everyone. Pages count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TournamentQuery {
    Summary,
    Overview,
    Standings { page: u32, size: u32 },
    Matches { page: u32, size: u32 },
}

/// What only the host and the operator may do.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostAction {
    Start,
    Cancel,
    Remove(PlayerId),
}

/// A request that changes something is answered with the summary.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TournamentAnswer {
    Summary(Tournament),
    Overview(Overview),
    Standings(StandingPage),
    Matches(PairingPage),
    OwnEntry(OwnEntry),
}

impl TournamentAnswer {
    /// Every player that the answer names.
    pub fn players_mut(&mut self) -> Vec<&mut Player> {
        let (tournament, standings, pairings) = match self {
            Self::Summary(tournament) => (Some(tournament), &mut [][..], &mut [][..]),
            Self::Overview(Overview { tournament, standings, boards }) => {
                (Some(tournament), &mut standings[..], &mut boards[..])
            }
            Self::Standings(page) => (None, &mut page.standings[..], &mut [][..]),
            Self::Matches(page) => (None, &mut [][..], &mut page.matches[..]),
            Self::OwnEntry(entry) => (None, entry.standing.as_mut_slice(), &mut [][..]),
        };
        (tournament.map(|tournament| &mut tournament.host).into_iter())
            .chain(standings.iter_mut().map(|standing| &mut standing.player))
            .chain(pairings.iter_mut().flat_map(|pairing| &mut pairing.players))
            .collect()
    }
}
