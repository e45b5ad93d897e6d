//! All that one player has heard and done, and when.

use std::collections::HashMap;
use std::fmt::Write;

use picas_client::{Error, Update, advance};
use picas_protocol::{MatchId, Message, Phase, Reason, View};
use tokio::time::Instant;

use crate::span::Span;

#[derive(Default)]
pub struct Journal {
    pub accounts: HashMap<MatchId, Account>,
    pub absences: Vec<Absence>,
    /// When each socket was lost, or an attempt at one failed. The next goes to the next node.
    pub losses: Vec<Instant>,
    is_connected: bool,
    is_playing: bool,
}

/// From a lost socket to the next welcome.
#[derive(Clone, Copy)]
pub struct Absence {
    pub from: Instant,
    pub until: Option<Instant>,
    pub close_code: Option<u16>,
    /// The socket had been shown a match that was still live.
    pub was_playing: bool,
}

/// One match, as one player knows it.
pub struct Account {
    pub view: View,
    pub began: Instant,
    pub ended: Option<Instant>,
    /// When the player first saw that their latest move was awaited.
    pub prompt: Option<Prompt>,
    /// Their secret and then their guesses.
    pub moves: Vec<Move>,
    /// Their clock whenever it was seen to stand, after so many of their moves.
    pub readings: Vec<(usize, u64)>,
    /// When each of the rival's moves was first seen.
    pub sightings: Vec<Instant>,
    /// What they were told that can't be true along with what they were told before.
    pub contradictions: Vec<String>,
    heard: Vec<(Instant, Box<Message>)>,
}

#[derive(Clone, Copy)]
pub struct Prompt {
    pub number: usize,
    pub seen: Instant,
    pub clock_ms: u64,
}

pub struct Move {
    pub digits: String,
    /// From seeing that it was awaited to sending it.
    pub thought: Span,
    pub acknowledged: Option<Instant>,
}

impl Journal {
    pub fn note(&mut self, update: Update) {
        match update {
            Update::Heard(message, at, _) => self.hear(message, at),
            Update::Lost(error) => {
                let from = Instant::now();
                self.losses.push(from);
                if std::mem::take(&mut self.is_connected) {
                    let close_code = if let Error::Closed(code) = error { code } else { None };
                    let was_playing = self.is_playing;
                    self.absences.push(Absence { from, until: None, close_code, was_playing });
                }
            }
        }
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    fn hear(&mut self, message: Box<Message>, at: Instant) {
        let account = match &*message {
            Message::Welcome { .. } => {
                (self.is_connected, self.is_playing) = (true, false);
                self.absences.iter_mut().for_each(|absence| _ = absence.until.get_or_insert(at));
                return;
            }
            Message::Match { view } => {
                Some(self.accounts.entry(view.id).or_insert_with(|| Account::new(view, at)))
            }
            other => other.moment().and_then(|moment| self.accounts.get_mut(&moment.r#match)),
        };
        if let Some(account) = account {
            account.hear(message, at);
            self.is_playing = account.ended.is_none();
        }
    }
}

impl Account {
    fn new(view: &View, began: Instant) -> Self {
        Self {
            view: view.clone(),
            began,
            ended: None,
            prompt: None,
            moves: Vec::new(),
            readings: vec![(0, view.terms.clock_ms.unsigned_abs())],
            sightings: Vec::new(),
            contradictions: Vec::new(),
            heard: Vec::new(),
        }
    }

    pub fn seat(&self) -> usize {
        self.view.you.expect("a player has a seat").into()
    }

    /// What the player sent and heard, in seconds since `origin`.
    pub fn story(&self, origin: Instant) -> String {
        let sent = self.moves.iter().enumerate();
        let sent = sent.map(|(number, it)| (it.thought.until, format!("sent move {number}")));
        let heard = self.heard.iter().map(|(at, message)| match &**message {
            Message::Match { view } => {
                let View { seq, turn, clocks_ms, result, .. } = &**view;
                (*at, format!("view {seq}: turn {turn:?}, clocks {clocks_ms:?}, {result:?}"))
            }
            event => (*at, serde_json::json!(event).to_string()),
        });
        let mut lines: Vec<_> = sent.chain(heard).collect();
        lines.sort_by_key(|(at, _)| *at);
        lines.iter().fold(format!("  seat {}:\n", self.seat()), |mut story, (at, line)| {
            let _ = writeln!(story, "    {:8.3} {line}", (*at - origin).as_secs_f64());
            story
        })
    }

    fn hear(&mut self, message: Box<Message>, at: Instant) {
        let known = self.view.seq;
        if let Message::Match { view } = &*message {
            if !follows(view, &self.view) {
                self.contradictions.push(format!("view {} undoes what {known} said", view.seq));
            }
            self.view.clone_from(view);
        } else {
            advance(&mut self.view, &message);
            let seq = message.moment().map(|moment| moment.seq);
            if self.ended.is_some() || seq != Some(known + 1) && !is_aborted(&self.view) {
                self.contradictions.push(format!("event {seq:?} came after {known}"));
            }
        }
        self.heard.push((at, message));

        let (seat, view) = (self.seat(), &self.view);
        let made = |seat: usize| usize::from(view.seats[seat].ready) + view.seats[seat].rows.len();
        let (number, clock_ms) = (made(seat), view.clocks_ms[seat]);
        self.sightings.resize(made(1 - seat).max(self.sightings.len()), at);
        // A guess that cracks is already in the last phase, and the result follows it.
        if view.result.is_some() {
            self.ended.get_or_insert(at);
        }
        if view.turn == view.you || view.phase == Phase::Choosing && number == 0 {
            self.prompt.take_if(|prompt| prompt.number != number);
            self.prompt.get_or_insert(Prompt { number, seen: at, clock_ms });
        } else if !is_aborted(view)
            // Else the match has ended while their clock ran for the next move.
            && self.prompt.is_none_or(|prompt| prompt.number < number)
            && self.readings.last().is_some_and(|last| last.0 < number)
        {
            self.readings.push((number, clock_ms));
        }
    }
}

pub fn is_aborted(view: &View) -> bool {
    view.result.is_some_and(|result| result.reason == Reason::Aborted)
}

/// Only an abort may take anything back, and not even that a result.
fn follows(new: &View, old: &View) -> bool {
    let extends = new.seats.iter().zip(&old.seats).all(|(new, old)| {
        new.player == old.player && new.ready >= old.ready && new.rows.starts_with(&old.rows)
    });
    old.result.is_none_or(|result| new.result == Some(result))
        && (is_aborted(new) || extends && new.seq >= old.seq && new.first == old.first)
}
