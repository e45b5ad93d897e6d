//! The stored form of a match: an append-only log of entries, which is replayed to get its state.
//!
//! Writer: the match service, in `actor.rs`.

use picas_protocol::{Level, MatchId, Player, PlayerId, Series, TournamentId, View};
use picas_rules::{BySeat, Event, InvalidEvent, Match, Millis, Outcome, PairedBy, Seat, Setup};
use serde::{Deserialize, Serialize};

use crate::timekeeping::{Absence, Timekeeping};
use picas_store::{EntryId, Head, StoredEntry};

/// The format number of log entries. Adding a field does not change it. Code that reads a new kind
/// of event must ship one release before any code writes that event.
const FORMAT: u32 = 1;

/// The players and settings of a match. The lobby decides them when it pairs the players, and they
/// are stored in the first entry of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seating {
    pub players: BySeat<Player>,
    pub setup: Setup,
    /// When the players were paired, in milliseconds since 1970. The players' clocks don't depend
    /// on it.
    pub at: u64,
    /// Whether it is in the list of matches in play.
    pub public: bool,
    pub series: Series,
    /// Whether the result will be written to a database. If so, the log must not expire before that
    /// has happened.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recorded: bool,
    /// The tournament that paired the players, and must be told the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tournament: Option<TournamentId>,
    #[serde(default, skip_serializing_if = "picas_cluster::record::is_default")]
    pub paired_by: PairedBy,
    /// The operator's own label for the match. No player is shown it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
}

impl Seating {
    pub fn seat_of(&self, player: PlayerId) -> Option<Seat> {
        self.players.find(|seated| seated.id == player)
    }

    pub fn bot(&self) -> Option<(Seat, Level)> {
        Seat::BOTH.into_iter().find_map(|seat| Some((seat, self.players[seat].bot?)))
    }

    /// Converts a view to its wire form, adding what only the seating says.
    pub fn show(&self, id: MatchId, view: &picas_rules::View) -> View {
        let Self { series, tournament, .. } = *self;
        View { series, tournament, ..View::new(id, &self.players, view) }
    }

    pub fn player_ids(&self) -> BySeat<PlayerId> {
        BySeat::from_fn(|seat| self.players[seat].id)
    }
}

/// One entry of a match's log: the events that were decided at one instant, and are stored
/// atomically.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    v: u32,
    /// The time since the previous entry. Storing durations means that we never compare two
    /// machines' clocks.
    pub ms: Millis,
    /// In the first entry only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seating: Option<Seating>,
    pub events: Vec<Event>,
    /// Present in each owner's first entry, and afterwards only when it has changed. The first
    /// release did not write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timekeeping: Option<Timekeeping>,
}

/// The log is damaged, or was written by a much later release. The error gives no detail, because
/// quoting the log could reveal a player's secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the match's log can't be read")]
pub struct Unreadable;

impl Unreadable {
    fn counted() -> Self {
        picas_cluster::count_unreadable("log");
        Self
    }
}

impl Entry {
    pub fn new(ms: Millis, seating: Option<Seating>, events: Vec<Event>) -> Self {
        Self { v: FORMAT, ms, seating, events, timekeeping: None }
    }

    pub fn decode(stored: &StoredEntry) -> Result<Self, Unreadable> {
        let entry = serde_json::from_str::<Self>(&stored.body).ok();
        entry
            .filter(|entry| entry.v == FORMAT && entry.ms >= Millis::ZERO)
            .ok_or_else(Unreadable::counted)
    }

    pub fn encode(&self, id: EntryId) -> StoredEntry {
        StoredEntry { id, body: serde_json::to_string(self).expect("an entry is plain data") }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        match self.events.last()? {
            Event::Ended(outcome) => Some(*outcome),
            _ => None,
        }
    }
}

/// The state of a match, rebuilt by applying the entries of its log in order.
pub struct ReplayedLog {
    pub seating: Seating,
    pub state: Match,
    /// The match's time at the last entry.
    pub at: Millis,
    /// Whether the last entry is a handover, which means that the previous owner stopped cleanly at
    /// `at`.
    pub was_handed_over: bool,
    /// The most recent owner's timekeeping, as of the last entry.
    pub timekeeping: Option<Timekeeping>,
    /// The current absence of each player who is away.
    pub absences: BySeat<Option<Absence>>,
    /// Whether we were still waiting for each player, after dropping them, when the match ended.
    pub was_awaited: BySeat<bool>,
    ids: Vec<EntryId>,
}

impl ReplayedLog {
    /// A match of which nothing is stored yet.
    pub fn new(seating: Seating) -> Self {
        let state = Match::new(seating.setup);
        Self {
            seating,
            state,
            at: Millis::ZERO,
            was_handed_over: false,
            timekeeping: None,
            absences: BySeat::default(),
            was_awaited: BySeat::default(),
            ids: Vec::new(),
        }
    }

    /// Rebuilds a match from its log. Returns `None` if the log is empty.
    pub fn replay(log: &[StoredEntry]) -> Result<Option<Self>, Unreadable> {
        Self::replay_with(log, |_, _| {})
    }

    /// Like [`Self::replay`], but calls `on_event` just after each event has been applied.
    pub fn replay_with(
        log: &[StoredEntry],
        mut on_event: impl FnMut(&Self, &Event),
    ) -> Result<Option<Self>, Unreadable> {
        let mut replayed = None;
        for stored in log {
            let Entry { ms, seating, events, timekeeping, .. } = Entry::decode(stored)?;
            let history = match &mut replayed {
                Some(history) => history,
                None => replayed.insert(Self::new(seating.ok_or_else(Unreadable::counted)?)),
            };
            history.at += ms;
            for event in &events {
                history.apply(history.at, event).map_err(|_| Unreadable::counted())?;
                on_event(history, event);
            }
            history.was_handed_over = events.last() == Some(&Event::HandedOver);
            if timekeeping.is_some() || events.first() == Some(&Event::Resumed) {
                history.timekeeping = timekeeping;
            }
            history.ids.push(stored.id);
        }
        Ok(replayed)
    }

    pub fn apply(&mut self, now: Millis, event: &Event) -> Result<(), InvalidEvent> {
        if matches!(event, Event::Ended(_)) {
            let pause = |seat| self.state.pause(seat, now);
            self.was_awaited =
                BySeat::from_fn(|seat| pause(seat).is_some_and(|(pause, used)| used < pause.up_to));
        }
        self.state.apply(now, event)?;
        match *event {
            Event::Away { seat, .. } => self.absences[seat] = Some(Absence::new(now)),
            Event::Back { seat } => self.absences[seat] = None,
            Event::Credit { seat, ms, .. } => {
                self.absences[seat].iter_mut().for_each(|absence| absence.credit(now, ms));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn head(&self) -> Option<Head> {
        Some(Head { id: *self.ids.last()?, index: self.ids.len() as u64 - 1 })
    }

    pub fn contains(&self, head: Head) -> bool {
        usize::try_from(head.index).is_ok_and(|index| self.ids.get(index) == Some(&head.id))
    }

    /// Builds the next entry for the caller to store. The `events` must already have been applied
    /// at `now`.
    pub fn extend(
        &mut self,
        id: EntryId,
        now: Millis,
        events: Vec<Event>,
        timekeeping: &Timekeeping,
    ) -> StoredEntry {
        let seating = self.ids.is_empty().then(|| self.seating.clone());
        let is_new = self.timekeeping.as_ref() != Some(timekeeping)
            || events.first() == Some(&Event::Resumed);
        let mut entry = Entry::new(now - self.at, seating, events);
        if is_new {
            entry.timekeeping = Some(self.timekeeping.insert(timekeeping.clone()).clone());
        }
        self.at = now;
        self.ids.push(id);
        entry.encode(id)
    }
}
