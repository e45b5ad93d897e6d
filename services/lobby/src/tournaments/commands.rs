//! Decides the requests that change a tournament. A repeated request changes nothing more.

use picas_protocol::{ErrorCode, Failure, Player, PlayerId};
use picas_runtime::limit;
use picas_schema::tournament::log::{Entry, ReplayedLog, Subject};
use picas_schema::tournament::request::{HostAction, TournamentRequest};
use picas_tournament::{Entrant, Event, MAX_PLAYERS, Participation, Phase};

use crate::matchmaking::require_allowed;

/// How often one player may join one tournament. It bounds the log.
const MAX_JOINS: u16 = 200;

/// Applies the request's event, if it has one, and adds that to `entry`.
pub fn decide(
    log: &mut ReplayedLog,
    entry: &mut Entry,
    request: &TournamentRequest,
) -> Result<(), Failure> {
    let (event, subject) = match request {
        TournamentRequest::Read(_) | TournamentRequest::ReadOwnEntry(_) => (None, Subject::None),
        TournamentRequest::Join(player) => (join(log, player)?, Subject::Player(player.clone())),
        TournamentRequest::Leave(player) => (leave(log, *player), Subject::None),
        TournamentRequest::Manage { by, action } => (manage(log, *by, *action)?, Subject::None),
    };
    if let Some(event) = event {
        log.record(entry, event, subject);
    }
    Ok(())
}

/// A player who is in already may join again under a new name.
fn join(log: &ReplayedLog, player: &Player) -> Result<Option<Event>, Failure> {
    require_open(log)?;
    require_allowed(player, log.definition.terms, !log.definition.private)?;
    let Some(entrant) = log.entrant(player.id) else {
        if log.players.len() >= MAX_PLAYERS {
            limit::count_hit("players_per_tournament");
            let message = format!("a tournament has at most {MAX_PLAYERS} players");
            return Err(Failure::new(ErrorCode::TournamentFull, message));
        }
        return Ok(Some(Event::Joined(Entrant(log.players.len() as u32))));
    };
    match log.state.participation(entrant) {
        Participation::Removed => Err(Failure::new(ErrorCode::Removed, "the host has removed you")),
        Participation::Active if log.players[entrant.index()] == *player => Ok(None),
        _ if log.joins[entrant.index()] >= MAX_JOINS => {
            limit::count_hit("joins_per_player");
            let message = format!("a player can join one tournament {MAX_JOINS} times at most");
            Err(Failure::new(ErrorCode::TournamentFull, message))
        }
        _ => Ok(Some(Event::Joined(entrant))),
    }
}

fn leave(log: &ReplayedLog, player: PlayerId) -> Option<Event> {
    let entrant = log.entrant(player).filter(|_| !log.state.is_over())?;
    let is_in =
        !matches!(log.state.participation(entrant), Participation::Left | Participation::Removed);
    is_in.then_some(Event::Left(entrant))
}

fn manage(
    log: &ReplayedLog,
    by: Option<PlayerId>,
    action: HostAction,
) -> Result<Option<Event>, Failure> {
    if by.is_some() && by != log.definition.host.as_ref().map(|host| host.id) {
        return Err(Failure::new(ErrorCode::NotHost, "only the tournament's host can do this"));
    }
    match (action, log.state.phase()) {
        (HostAction::Start, Phase::Running) | (HostAction::Cancel, Phase::Cancelled) => Ok(None),
        (HostAction::Start, _) => require_open(log).map(|()| Some(Event::Started)),
        (HostAction::Cancel, _) => require_open(log).map(|()| Some(Event::Cancelled)),
        (HostAction::Remove(player), _) => {
            require_open(log)?;
            let entrant = log.entrant(player).ok_or_else(Failure::no_such_player)?;
            let is_in = log.state.participation(entrant) != Participation::Removed;
            Ok(is_in.then_some(Event::Removed(entrant)))
        }
    }
}

fn require_open(log: &ReplayedLog) -> Result<(), Failure> {
    match log.state.is_over() {
        true => Err(Failure::new(ErrorCode::TournamentOver, "this tournament is over")),
        false => Ok(()),
    }
}
