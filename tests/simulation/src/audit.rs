//! The promises, checked against what players did and were told, and what the store holds.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use picas_cluster::log::{Entry, History};
use picas_cluster::standing::STARTING;
use picas_cluster::store::{Cell, LIVE, Shard, Slot, Stored};
use picas_protocol::{Command, MatchId, Message, Player, PlayerId, View};
use picas_rules::{Event, Millis, Reason, Seat};
use tokio::time::Instant;

use crate::Report;
use crate::network::at_once;
use crate::world::{SHARDS, World};

const FAIR_TO_WITHIN: Duration = Duration::from_millis(500);

/// With no fault, a player gains at most the network's delay.
const EXACT_TO_WITHIN: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conduct {
    Flapped,
    Idled,
    Left,
}

#[derive(Default)]
pub struct Ledger {
    pub violations: Vec<String>,
    pub acknowledged: Vec<(PlayerId, Command)>,
    /// How long a player thought in each spell of each match.
    pub thoughts: BTreeMap<(MatchId, PlayerId, u64), Duration>,
    pub absences: Vec<(PlayerId, Instant, Instant)>,
    pub misconduct: Vec<(MatchId, PlayerId, Conduct)>,
    /// Each log's entries, and when they were stored.
    logs: BTreeMap<MatchId, (Shard, Vec<Instant>)>,
    /// Matches whose history the store was made to lose.
    lost: BTreeSet<MatchId>,
    was_emptied: bool,
    live: BTreeMap<PlayerId, MatchId>,
    /// The last view that each player had of each match.
    views: BTreeMap<(MatchId, PlayerId), View>,
    digest: DefaultHasher,
}

impl Ledger {
    pub fn conduct(&self, id: MatchId, player: PlayerId) -> Option<Conduct> {
        self.misconduct.iter().rev().find(|it| (it.0, it.1) == (id, player)).map(|it| it.2)
    }

    pub fn forget_store(&mut self) {
        self.lost.extend(self.logs.keys());
        self.live.clear();
        self.was_emptied = true;
    }
}

/// An entry has been added to a log. Nobody may be in two live matches.
pub fn stored(world: &World, shard: Shard, id: MatchId, stored: &Stored) {
    let entry = Entry::decode(stored).expect("a readable entry");
    let mut ledger = world.ledger.borrow_mut();
    let row = at_once(world, |store| store.get(Slot::Lobby, vec![Cell::row(STARTING, id)]));
    // It was being created as the store was emptied, and has lost its seats.
    if entry.seating.is_some() && ledger.was_emptied && row == Ok(vec![None]) {
        ledger.lost.insert(id);
    }
    ledger.logs.entry(id).or_insert((shard, Vec::new())).1.push(Instant::now());
    if entry.outcome().is_some() {
        return ledger.live.retain(|_, live| *live != id);
    }
    for player in entry.seating.iter().flat_map(|seating| seating.player_ids().0) {
        match ledger.live.insert(player, id) {
            // One of them has lost its seats, and the player can't be in both.
            Some(other) if ledger.was_emptied => ledger.lost.extend([other, id]),
            Some(other) => {
                ledger.violations.push(format!("{player} is in {other} and {id} at once"))
            }
            None => {}
        }
    }
}

/// A frame has reached a player, who had `shown` on the same socket.
pub fn told(world: &World, player: &Player, message: &Message, text: &str, shown: Option<&View>) {
    // A token holds the time of day.
    let text = text.split(r#","token""#).next().unwrap_or_default();
    world.trace(format_args!("{} gets {text}", player.name.as_str()));
    let mut ledger = world.ledger.borrow_mut();
    (world.began.elapsed(), text).hash(&mut ledger.digest);
    let mut faults = Vec::new();
    if let Message::Match { view } = message {
        let rival = &view.seats[usize::from(view.you == Some(0))];
        faults.extend(
            (view.result.is_none() && rival.secret.is_some()).then_some("the rival's secret"),
        );
        let is_older = shown.is_some_and(|shown| shown.id == view.id && shown.seq > view.seq);
        faults.extend((is_older && !ledger.lost.contains(&view.id)).then_some("an older view"));
        ledger.views.insert((view.id, player.id), View::clone(view));
    } else if let Some(at) = message.moment() {
        let ledger = &mut *ledger;
        match ledger.views.get_mut(&(at.r#match, player.id)) {
            Some(view) if view.seq < at.seq => picas_client::advance(view, message),
            None if ledger.was_emptied => {}
            _ => faults.push("an event out of order"),
        }
    }
    ledger
        .violations
        .extend(faults.iter().map(|fault| format!("{} was sent {fault}: {text}", player.id)));
}

pub fn denied(world: &World, id: &str) {
    if !id.parse().is_ok_and(|id| world.ledger.borrow().lost.contains(&id)) {
        world.violate(format!("{id} was said not to exist"));
    }
}

pub fn is_settled(world: &World) -> bool {
    let tables =
        (0..SHARDS).map(|shard| (Slot::Shard(Shard(shard)), LIVE)).chain([(Slot::Lobby, STARTING)]);
    tables.into_iter().all(|(slot, table)| {
        at_once(world, |store| store.scan(slot, table)).is_ok_and(|it| it.is_empty())
    })
}

pub fn report(world: &World) -> Report {
    let ledger = world.ledger.take();
    let mut report = Report {
        violations: ledger.violations.clone(),
        digest: ledger.digest.finish(),
        matches: ledger.logs.len(),
        takeovers: 0,
        credits: 0,
    };
    for (&id, (shard, times)) in ledger.logs.iter().filter(|(id, _)| !ledger.lost.contains(id)) {
        let log = at_once(world, |store| store.read(*shard, id)).expect("the store");
        let Ok(Some(history)) = History::replay(&log) else {
            report.violations.push(format!("{id} has two histories"));
            continue;
        };
        let entries = log.iter().map(|stored| Entry::decode(stored).expect("it was replayed"));
        let events: Vec<_> = entries
            .zip(times)
            .flat_map(|(entry, at)| entry.events.into_iter().map(|it| (it, *at)))
            .collect();
        report.takeovers += events.iter().filter(|it| it.0 == Event::Resumed).count();
        report.credits += events.iter().filter(|it| matches!(it.0, Event::Credit { .. })).count();
        for seat in Seat::BOTH {
            let player = history.seating.players[seat].id;
            let case = Case { world, ledger: &ledger, id, history: &history, seat, player };
            let faults = case
                .history()
                .into_iter()
                .chain(case.result())
                .chain(case.charges(&events, times[0]));
            report
                .violations
                .extend(faults.map(|fault| format!("{id}, seat {}: {fault}", seat as u8)));
        }
    }
    report
}

struct Case<'a> {
    world: &'a World,
    ledger: &'a Ledger,
    id: MatchId,
    history: &'a History,
    seat: Seat,
    player: PlayerId,
}

impl Case<'_> {
    /// All that the player was told, or had acknowledged, is in the log.
    fn history(&self) -> Option<String> {
        let History { state, seating, at, .. } = self.history;
        let truth = seating.show(self.id, &state.view(Some(self.seat), *at));
        let own = &truth.seats[self.seat as usize];
        let is_lost = |command: &&Command| match command {
            Command::Ready { r#match, secret } => {
                r#match == self.id.as_str() && own.secret.as_ref() != Some(&secret.0)
            }
            Command::Guess { r#match, index, digits } => {
                r#match == self.id.as_str()
                    && own.rows.get(*index as usize).is_none_or(|row| row.digits != digits.0)
            }
            _ => false,
        };
        let theirs = self.ledger.acknowledged.iter().filter(|it| it.0 == self.player);
        if let Some(lost) = theirs.map(|it| &it.1).find(is_lost) {
            return Some(format!("{lost:?} was acknowledged, and is not in the log"));
        }
        let told = self.ledger.views.get(&(self.id, self.player))?;
        let agrees = match told.result {
            Some(_) => (told.result, &told.seats) == (truth.result, &truth.seats),
            None => told
                .seats
                .iter()
                .zip(&truth.seats)
                .all(|(told, truth)| truth.rows.starts_with(&told.rows)),
        };
        (!agrees).then(|| format!("they were told {told:?}, and the log says {truth:?}"))
    }

    /// Every match ends, and only those who idle or leave lose on time or by forfeit.
    fn result(&self) -> Option<String> {
        let Some(outcome) = self.history.state.outcome() else {
            return Some("it never ended".into());
        };
        let did = |player, conduct| self.ledger.misconduct.contains(&(self.id, player, conduct));
        let rival = self.history.seating.players[self.seat.rival()].id;
        let (has_lost, left) =
            (outcome.winner == Some(self.seat.rival()), did(self.player, Conduct::Left));
        let is_right = match outcome.reason {
            Reason::Timeout if has_lost => did(self.player, Conduct::Idled) || left,
            // They may also have been away still from their last match.
            Reason::Forfeit if has_lost => left || self.was_away_at_start(),
            Reason::Void => [self.player, rival]
                .iter()
                .any(|&it| did(it, Conduct::Idled) || did(it, Conduct::Left)),
            Reason::Aborted => false,
            _ => true,
        };
        (!is_right).then(|| format!("an unearned {outcome:?}"))
    }

    fn was_away_at_start(&self) -> bool {
        let start = self.ledger.logs[&self.id].1[0];
        self.away_between(start, start + Duration::from_millis(1)) > Duration::ZERO
    }

    fn away_between(&self, from: Instant, to: Instant) -> Duration {
        let theirs = self.ledger.absences.iter().filter(|it| it.0 == self.player);
        theirs.map(|&(_, left, back)| back.min(to).saturating_duration_since(left.max(from))).sum()
    }

    /// Each move costs the time that was spent on it, or away by choice.
    fn charges(&self, events: &[(Event, Instant)], created: Instant) -> Vec<String> {
        let (mut clock, mut began, mut spell) =
            (self.history.seating.setup.terms.clock(), created, 0);
        let mut faults = Vec::new();
        for &(ref event, at) in events {
            let (Event::Readied { seat, left, .. } | Event::Guessed { seat, left, .. }) = *event
            else {
                continue;
            };
            if seat == self.seat {
                let charged: Millis = std::mem::replace(&mut clock, left) - left;
                let thought = self
                    .ledger
                    .thoughts
                    .get(&(self.id, self.player, spell))
                    .copied()
                    .unwrap_or_default();
                let used = thought + self.away_between(began, at);
                let is_over = charged > (used + FAIR_TO_WITHIN).into();
                let is_under = self.world.is_faultless
                    && charged + EXACT_TO_WITHIN.into() < (at - began).into();
                if is_over || is_under {
                    faults
                        .push(format!("spell {spell} took {used:?}, and was charged {charged:?}"));
                }
                spell += 1;
            }
            if spell > 0 {
                began = at;
            }
        }
        faults
    }
}
