//! When each turn began and ended, as far as the records tell, and what the clock showed after it.

use std::collections::BTreeMap;

use picas_protocol::{Message, Phase, Reason, View};

use crate::history::{Observation, Record, as_move};
use crate::spans::{ALWAYS, Ms};

/// What the records show of one move. Choosing the secret is move 0.
#[derive(Clone, Copy, Default)]
pub struct Move {
    pub sent: Option<Ms>,
    /// When anyone first heard that it was stored.
    pub heard: Option<Ms>,
    /// When the other player first heard of it.
    pub heard_by_rival: Option<Ms>,
    pub heard_by_mover: Option<Ms>,
    pub seq: Option<u64>,
    /// The time left on the mover's clock after the move.
    pub clock: Option<Ms>,
}

/// The period in which the match waited for one move of one player.
#[derive(Clone, Copy)]
pub struct Turn {
    /// The turn began somewhere between `earliest_start` and `latest_start`.
    pub earliest_start: Ms,
    pub latest_start: Ms,
    /// When the player learned that it was their turn.
    pub seen: Ms,
    /// The `seq` of the event that began the turn.
    pub start_seq: Option<u64>,
    /// The move that ended the turn. Its fields are `None` if there was no such move.
    pub ending: Move,
}

/// The moves and events of one match, from which each seat's turns are worked out. Arrays are
/// indexed by seat.
#[derive(Default)]
pub struct Turns<'a> {
    first: usize,
    /// Whether a clock starts only when its player arrives, as in a tournament.
    waits_for_players: bool,
    moves: [Vec<Move>; 2],
    /// When anyone was first shown the match.
    pub began: Ms,
    first_shown: [Option<Ms>; 2],
    pub events: BTreeMap<u64, &'a Message>,
    /// When anyone first heard that the match had ended.
    pub ended: Option<Ms>,
}

impl<'a> Turns<'a> {
    pub fn new(records: &[&'a Record], first_view: &View) -> Self {
        let mut this = Self {
            first: usize::from(first_view.first != 0),
            waits_for_players: first_view.tournament.is_some(),
            began: ALWAYS.end,
            ..Self::default()
        };
        for record in records {
            let at = record.at;
            let own =
                first_view.seats.iter().position(|seat| Some(seat.player.id) == record.client);
            if let Some(view) = record.view() {
                this.take_view(view, own, at);
            } else if let Some(event) = record.message() {
                this.take_event(event, own, at);
            } else if let (Observation::Sent(command), Some(seat)) = (&record.observation, own)
                && let Some((number, _)) = as_move(command)
            {
                this.entry(seat, number).sent.get_or_insert(at);
            }
        }
        this
    }

    /// A seat's turns. The last has no stored move if the match ended in it, or has not ended.
    pub fn of(&self, seat: usize) -> Vec<Turn> {
        let get = |seat: usize, number: usize| self.moves[seat].get(number).copied();
        let first_shown = self.first_shown[seat].unwrap_or(ALWAYS.end);
        let mut turns = vec![Turn {
            earliest_start: ALWAYS.start,
            latest_start: if self.waits_for_players { first_shown } else { self.began },
            seen: first_shown,
            start_seq: Some(0),
            ending: get(seat, 0).unwrap_or_default(),
        }];
        for number in 1.. {
            // A turn begins once the player's own last move and the rival's are both stored.
            let own = turns[number - 1].ending;
            let rival = get(1 - seat, number - usize::from(seat == self.first)).unwrap_or_default();
            let Some((own_heard, rival_heard)) = own.heard.zip(rival.heard) else { break };
            let seen = own.heard_by_mover.zip(rival.heard_by_rival);
            turns.push(Turn {
                earliest_start: own.sent.max(rival.sent).unwrap_or(ALWAYS.start),
                latest_start: own_heard.max(rival_heard),
                seen: seen.map_or(ALWAYS.end, |(own, rival)| own.max(rival)),
                start_seq: own.seq.zip(rival.seq).map(|(own, rival)| own.max(rival)),
                ending: get(seat, number).unwrap_or_default(),
            });
        }
        turns
    }

    /// When anyone first heard that a secret had been chosen.
    pub fn first_ready(&self) -> Option<Ms> {
        self.moves.iter().filter_map(|moves| moves.first()?.heard).min()
    }

    fn take_view(&mut self, view: &View, own: Option<usize>, at: Ms) {
        self.began = self.began.min(at);
        own.into_iter().for_each(|seat| _ = self.first_shown[seat].get_or_insert(at));
        if view.phase == Phase::Ended {
            self.ended.get_or_insert(at);
        }
        for seat in 0..2 {
            let count = u64::from(view.seats[seat].ready) + view.seats[seat].row_count;
            (0..count).for_each(|number| self.note_heard(seat, number, own, at));
            let is_stopped = match view.result {
                Some(result) => result.reason == Reason::Cracked,
                None => view.turn != Some(seat as u8),
            };
            if count > 0 && is_stopped {
                self.entry(seat, count - 1).clock.get_or_insert(view.clocks_ms[seat] as Ms);
            }
        }
    }

    fn take_event(&mut self, event: &'a Message, own: Option<usize>, at: Ms) {
        let Some(moment) = event.moment() else { return };
        self.events.entry(moment.seq).or_insert(event);
        if moment.phase == Phase::Ended {
            self.ended.get_or_insert(at);
        }
        let (seat, number) = match event {
            Message::Readied { seat, .. } => (usize::from(*seat != 0), 0),
            Message::Guessed { seat, row, .. } => (usize::from(*seat != 0), row.index + 1),
            _ => return,
        };
        self.note_heard(seat, number, own, at);
        let made = self.entry(seat, number);
        (made.seq, made.clock) = (Some(moment.seq), Some(moment.clocks_ms[seat] as Ms));
    }

    fn note_heard(&mut self, seat: usize, number: u64, receiver: Option<usize>, at: Ms) {
        let made = self.entry(seat, number);
        made.heard.get_or_insert(at);
        match receiver {
            Some(receiver) if receiver == seat => _ = made.heard_by_mover.get_or_insert(at),
            Some(_) => _ = made.heard_by_rival.get_or_insert(at),
            None => {}
        }
    }

    /// Returns the record of a move, adding it if it is new. The list grows by one at most, so that
    /// a huge move number from a faulty server can't exhaust the memory.
    fn entry(&mut self, seat: usize, number: u64) -> &mut Move {
        let moves = &mut self.moves[seat];
        let index = moves.len().min(number as usize);
        if index == moves.len() {
            moves.push(Move::default());
        }
        &mut moves[index]
    }
}
