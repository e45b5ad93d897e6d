//! What one player has observed, and when. Their script acts on it, and their waits are measured
//! from it.

use std::collections::HashMap;

use picas_client::{Error, advance};
use picas_protocol::{MatchId, Message, Phase, Reason, View};
use tokio::time::Instant;

#[derive(Default)]
pub struct ObservedState {
    pub matches: HashMap<MatchId, ObservedMatch>,
    pub absences: Vec<Reconnection>,
    /// When each socket was lost, or an attempt at one failed.
    pub losses: Vec<Instant>,
    pub is_connected: bool,
}

/// The time from a lost socket to the next welcome.
#[derive(Clone, Copy)]
pub struct Reconnection {
    pub from: Instant,
    pub until: Option<Instant>,
    pub close_code: Option<u16>,
}

/// One match, as one player knows it.
pub struct ObservedMatch {
    pub view: View,
    pub began: Instant,
    pub ended: Option<Instant>,
    pub awaited_move: Option<AwaitedMove>,
    /// Their secret and then their guesses.
    pub moves: Vec<Move>,
    /// When each of the rival's moves was first seen.
    pub rival_moves_seen_at: Vec<Instant>,
    /// The time given back to either seat, in milliseconds, and its cause.
    pub credits: Vec<(u64, String)>,
    /// Whether a view was older than what the player already knew. The checker compares views only
    /// within one socket.
    pub has_regressed: bool,
}

/// A move that the match is waiting for, with the time at which the player first saw that.
#[derive(Clone, Copy)]
pub struct AwaitedMove {
    pub number: usize,
    pub seen: Instant,
    /// The time that the player had left at `seen`.
    pub clock_ms: u64,
}

pub struct Move {
    pub digits: String,
    pub sent: Instant,
    pub acknowledged: Option<Instant>,
}

impl ObservedState {
    pub fn lose_socket(&mut self, error: &Error, at: Instant) {
        self.losses.push(at);
        if std::mem::take(&mut self.is_connected) {
            let close_code = error.close_code();
            self.absences.push(Reconnection { from: at, until: None, close_code });
        }
    }

    pub fn receive(&mut self, message: &Message, at: Instant) {
        let about = match message {
            Message::Welcome { .. } => {
                self.is_connected = true;
                self.absences.iter_mut().for_each(|absence| _ = absence.until.get_or_insert(at));
                return;
            }
            // A spectator only adds to the history.
            Message::Match { view } if view.you.is_none() => None,
            Message::Match { view } => {
                Some(self.matches.entry(view.id).or_insert_with(|| ObservedMatch::new(view, at)))
            }
            other => other.moment().and_then(|moment| self.matches.get_mut(&moment.r#match)),
        };
        about.into_iter().for_each(|state| state.receive(message, at));
    }

    /// Returns the awaited move once its number is at least this, or `Some(None)` once the match
    /// has ended.
    pub fn awaited_move(&self, id: MatchId, number: usize) -> Option<Option<AwaitedMove>> {
        let state = self.matches.get(&id)?;
        match state.ended {
            Some(_) => Some(None),
            None => {
                state.awaited_move.filter(|awaited_move| awaited_move.number >= number).map(Some)
            }
        }
    }
}

impl ObservedMatch {
    fn new(view: &View, began: Instant) -> Self {
        let (ended, awaited_move, moves, rival_moves_seen_at, credits, has_regressed) =
            Default::default();
        Self {
            view: view.clone(),
            began,
            ended,
            awaited_move,
            moves,
            rival_moves_seen_at,
            credits,
            has_regressed,
        }
    }

    pub fn seat(&self) -> usize {
        self.view.you.expect("a player has a seat").into()
    }

    fn receive(&mut self, message: &Message, at: Instant) {
        match message {
            Message::Match { view } => {
                self.has_regressed |= !follows(view, &self.view);
                self.view.clone_from(view);
            }
            event => advance(&mut self.view, event),
        }
        if let Message::Clocks { credit_ms, cause, .. } = message {
            self.credits.push((*credit_ms, cause.clone()));
        }

        let (seat, view) = (self.seat(), &self.view);
        let made = |seat: usize| usize::from(view.seats[seat].ready) + view.seats[seat].rows.len();
        let (number, clock_ms) = (made(seat), view.clocks_ms[seat]);
        self.rival_moves_seen_at.resize(made(1 - seat).max(self.rival_moves_seen_at.len()), at);
        // The phase is already `ended` in the event of a winning guess, but the result comes in the
        // next event.
        if view.result.is_some() {
            self.ended.get_or_insert(at);
        }
        if view.turn == view.you || view.phase == Phase::Choosing && number == 0 {
            self.awaited_move.take_if(|awaited_move| awaited_move.number != number);
            self.awaited_move.get_or_insert(AwaitedMove { number, seen: at, clock_ms });
        }
    }
}

pub fn is_aborted(view: &View) -> bool {
    view.result.is_some_and(|result| result.reason == Reason::Aborted)
}

/// Whether the new view keeps all that the old one showed. An abort may undo moves, but nothing may
/// undo a result.
fn follows(new: &View, old: &View) -> bool {
    let extends = (new.seats.iter().zip(&old.seats))
        .all(|(new, old)| new.ready >= old.ready && new.row_count >= old.row_count);
    old.result.is_none_or(|result| new.result == Some(result))
        && (is_aborted(new) || extends && new.seq >= old.seq)
}
