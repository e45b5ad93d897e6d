//! The stored form of a tournament: an append-only log of entries, which is replayed to get its state.
//!
//! Writer: the tournament's owner, in `tournaments/actor.rs` of the lobby.

use std::collections::HashMap;

use picas_cluster::record::encode;
use picas_protocol::{MatchId, Player, PlayerId, TournamentId};
use picas_rules::Millis;
use picas_store::{EntryId, Head, StoredEntry};
use picas_tournament::{Entrant, Event, InvalidEvent, PairingNumber, Tournament};
use serde::{Deserialize, Serialize};

use super::definition::Definition;

/// The format number of log entries. Adding a field does not change it.
const FORMAT: u32 = 1;

/// The name of a tournament's log. It can't be taken for a match's id, so match nodes pass over it.
pub fn name(id: TournamentId) -> String {
    format!("tournament-{id}")
}

/// The events that were decided at one instant. An entry with none records how far the time has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    v: u32,
    /// The tournament's own time, which runs only while it can pair.
    pub at: Millis,
    /// Milliseconds since 1970, by the owner's wall clock.
    pub date: u64,
    /// In the first entry only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<Definition>,
    /// Whether a lobby took the tournament over with this entry.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resumed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// The player of each `Joined` event, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub players: Vec<Player>,
    /// The match of each `Paired` or `Continued` event, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<MatchId>,
}

/// The log is damaged, or was written by a much later release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tournament's log can't be read")]
pub struct Unreadable;

impl Entry {
    pub fn new(at: Millis, date: u64) -> Self {
        let (definition, resumed, events, players, matches) = Default::default();
        Self { v: FORMAT, at, date, definition, resumed, events, players, matches }
    }

    pub fn decode(body: &str) -> Result<Self, Unreadable> {
        serde_json::from_str::<Self>(body).ok().filter(|entry| entry.v == FORMAT).ok_or(Unreadable)
    }
}

/// What the rules' events leave out: who has joined, or which match a new pairing is.
pub enum Subject {
    None,
    Player(Player),
    Match(MatchId),
}

/// The state of a tournament, with the players and matches that its numbers stand for.
pub struct ReplayedLog {
    pub definition: Definition,
    pub state: Tournament,
    /// By entrant, each as they last joined.
    pub players: Vec<Player>,
    /// How often each entrant has joined.
    pub joins: Vec<u16>,
    /// By pairing.
    pub matches: Vec<MatchId>,
    /// The tournament's time at the last entry.
    pub at: Millis,
    /// When it started, and when it ended or was cancelled, in milliseconds since 1970.
    pub started_at: Option<u64>,
    pub ended_at: Option<u64>,
    pub head: Option<Head>,
    entrants: HashMap<PlayerId, Entrant>,
    open: HashMap<MatchId, PairingNumber>,
}

impl ReplayedLog {
    /// A tournament of which nothing is stored yet.
    pub fn new(definition: Definition) -> Self {
        let (players, joins, matches, entrants, open) = Default::default();
        Self {
            state: Tournament::new(definition.system),
            definition,
            players,
            joins,
            matches,
            at: Millis::ZERO,
            started_at: None,
            ended_at: None,
            head: None,
            entrants,
            open,
        }
    }

    /// Rebuilds a tournament from its log. Returns `None` if the log is empty.
    pub fn replay(log: &[StoredEntry]) -> Result<Option<Self>, Unreadable> {
        let mut replayed = None;
        for (index, stored) in (0..).zip(log) {
            Self::replay_entry(&mut replayed, &stored.body)
                .inspect_err(|_| picas_cluster::count_unreadable("log"))?
                .head = Some(Head { index, id: stored.id });
        }
        Ok(replayed)
    }

    fn replay_entry<'a>(
        replayed: &'a mut Option<Self>,
        body: &str,
    ) -> Result<&'a mut Self, Unreadable> {
        let Entry { at, date, definition, events, players, matches, .. } = Entry::decode(body)?;
        let log = match replayed {
            Some(log) => log,
            None => replayed.insert(Self::new(definition.ok_or(Unreadable)?)),
        };
        let (mut players, mut matches) = (players.into_iter(), matches.into_iter());
        log.at = at;
        for event in &events {
            let subject = match event {
                Event::Joined(_) => Subject::Player(players.next().ok_or(Unreadable)?),
                Event::Paired(_) | Event::Continued(_) => {
                    Subject::Match(matches.next().ok_or(Unreadable)?)
                }
                _ => Subject::None,
            };
            log.apply(at, date, event, &subject).map_err(|_| Unreadable)?;
        }
        Ok(log)
    }

    pub fn entrant(&self, player: PlayerId) -> Option<Entrant> {
        self.entrants.get(&player).copied()
    }

    /// The pairing of this match, if it has no result yet.
    pub fn open_pairing(&self, id: MatchId) -> Option<PairingNumber> {
        self.open.get(&id).copied()
    }

    /// Applies a new event, and adds it to the entry that the caller is about to store.
    pub fn record(&mut self, entry: &mut Entry, event: Event, subject: Subject) {
        self.apply(entry.at, entry.date, &event, &subject)
            .expect("the owner decides only what the rules allow");
        entry.events.push(event);
        match subject {
            Subject::None => {}
            Subject::Player(player) => entry.players.push(player),
            Subject::Match(id) => entry.matches.push(id),
        }
    }

    /// Makes this the log's last entry. Returns it for the caller to store, with the one that it must
    /// follow.
    pub fn extend(&mut self, id: EntryId, mut entry: Entry) -> (Option<Head>, StoredEntry) {
        entry.definition = self.head.is_none().then(|| self.definition.clone());
        let index = self.head.map_or(0, |head| head.index + 1);
        self.at = entry.at;
        (self.head.replace(Head { index, id }), StoredEntry { id, body: encode(&entry) })
    }

    fn apply(
        &mut self,
        at: Millis,
        date: u64,
        event: &Event,
        subject: &Subject,
    ) -> Result<(), InvalidEvent> {
        self.state.apply(at, event)?;
        match (event, subject) {
            (&Event::Joined(entrant), Subject::Player(player)) => {
                if entrant.index() == self.players.len() {
                    self.entrants.insert(player.id, entrant);
                    self.players.push(player.clone());
                    self.joins.push(0);
                }
                self.players[entrant.index()] = player.clone();
                self.joins[entrant.index()] = self.joins[entrant.index()].saturating_add(1);
            }
            (_, &Subject::Match(id)) => {
                self.open.insert(id, PairingNumber(self.matches.len() as u32));
                self.matches.push(id);
            }
            (Event::Finished(number, _), _) => _ = self.open.remove(&self.matches[number.index()]),
            (Event::Started, _) => self.started_at = Some(date),
            (Event::Ended | Event::Cancelled, _) => self.ended_at = Some(date),
            _ => {}
        }
        Ok(())
    }
}
