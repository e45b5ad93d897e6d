//! Records what clients are told and what is stored, and has the checker judge it at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_history::History;
use picas_protocol::{MatchId, Message, Player, PlayerId, TournamentId, View};
use picas_rules::{Event, Match, Millis};
use picas_schema::log::{Entry, Seating};
use picas_schema::starting;
use picas_store::{Key, LIVE, Shard, Slot, StoredEntry};
use tokio::time::Instant;

use crate::world::World;
use crate::{Defect, Process, conditions};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct RunSummary {
    pub violations: Vec<String>,
    /// A hash of every frame and its time of arrival.
    pub digest: u64,
    pub counts: Counts,
    /// The checker's worst figures.
    pub overcharge: Duration,
    pub over_credit: Duration,
    pub deadline_delay: Duration,
}

/// How often each thing happened, so that a run in which nothing did is noticed.
pub type Counts = BTreeMap<&'static str, usize>;

pub struct Recorder {
    pub history: History,
    pub violations: Vec<String>,
    logs: BTreeMap<MatchId, StoredLog>,
    /// Matches whose history the store was made to lose.
    lost: BTreeSet<MatchId>,
    pub was_emptied: bool,
    live: BTreeMap<PlayerId, MatchId>,
    counts: Counts,
    digest: DefaultHasher,
}

/// A match as it is stored.
pub struct StoredLog {
    pub shard: Shard,
    /// When each entry was stored, and by whom.
    pub appends: Vec<(Instant, Rc<Process>)>,
    /// The time from each handover until the next owner's first entry.
    pub handovers: Vec<Range<Instant>>,
    was_handed_over: bool,
    seating: Seating,
    state: Match,
    at: Millis,
}

impl Recorder {
    pub fn new(origin: Instant) -> Self {
        let (violations, logs, lost, was_emptied, live, counts, digest) = Default::default();
        Self {
            history: History::new(origin),
            violations,
            logs,
            lost,
            was_emptied,
            live,
            counts,
            digest,
        }
    }

    pub fn live_matches(&self) -> Vec<MatchId> {
        self.live.values().copied().collect()
    }

    pub fn forget_store(&mut self) {
        self.lost.extend(std::mem::take(&mut self.logs).into_keys());
        self.live.clear();
        self.was_emptied = true;
    }

    /// The present view of each stored match of this tournament.
    pub fn views_of(&self, tournament: TournamentId) -> Vec<View> {
        let logs = self.logs.iter().filter(|(_, log)| log.seating.tournament == Some(tournament));
        logs.map(|(&id, log)| log.seating.show(id, &log.state.view(None, log.at))).collect()
    }

    pub fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    /// Nobody may be in two live matches.
    fn seat_players(&mut self, id: MatchId, seating: &Seating) {
        for player in seating.players.0.iter().filter(|player| player.bot.is_none()) {
            match self.live.insert(player.id, id) {
                // The promises page allows this of a match that lost its seats with the store.
                Some(other) if self.lost.contains(&other) || self.lost.contains(&id) => {
                    self.lost.extend([other, id])
                }
                Some(other) => {
                    self.violations.push(format!("{} is in {other} and {id} at once", player.id))
                }
                None => {}
            }
        }
    }
}

impl World {
    /// The process that last wrote to this match's log.
    pub fn owner(&self, id: MatchId) -> Rc<Process> {
        self.recorder.borrow().logs[&id].appends.last().expect("a log has an entry").1.clone()
    }
}

/// Records an entry as it is added to a log. The checker is given its events as a spectator would
/// see them.
pub fn stored(
    world: &World,
    process: &Rc<Process>,
    shard: Shard,
    id: MatchId,
    stored: &StoredEntry,
) {
    let entry = Entry::decode(stored).expect("a readable entry");
    let (recorder, now) = (&mut *world.recorder.borrow_mut(), Instant::now());
    if let Some(seating) = entry.seating.filter(|_| !recorder.logs.contains_key(&id)) {
        // The promises page says what a match may lack if it is created as the store is emptied.
        let lacks_seats =
            world.store.borrow().get(Slot::Lobby, &Key::row(starting::TABLE, id)).is_none();
        let lacks_player = entry.events.iter().any(|event| matches!(event, Event::Away { .. }));
        if recorder.was_emptied && (lacks_seats || lacks_player) {
            recorder.lost.insert(id);
        }
        recorder.seat_players(id, &seating);
        recorder.count(if seating.bot().is_some() {
            "bot"
        } else if seating.public {
            "public"
        } else {
            "private"
        });
        let state = Match::new(seating.setup);
        let view = Box::new(seating.show(id, &state.view(None, Millis::ZERO)));
        recorder.history.heard(None, now, &Message::Match { view }, "");
        recorder.logs.insert(
            id,
            StoredLog {
                shard,
                appends: Vec::new(),
                handovers: Vec::new(),
                was_handed_over: false,
                seating,
                state,
                at: Millis::ZERO,
            },
        );
    }
    let Some(mut log) = recorder.logs.remove(&id) else { return };
    if std::mem::replace(&mut log.was_handed_over, entry.events.contains(&Event::HandedOver)) {
        log.handovers.extend(log.appends.last().map(|(at, _)| *at..now));
    }
    log.appends.push((now, process.clone()));
    log.at += entry.ms;
    for event in &entry.events {
        if log.state.apply(log.at, event).is_err() {
            recorder.violations.push(format!("two_histories: {id} can't be replayed"));
        } else if let Some(announcement) = log.state.announce(event, log.at) {
            recorder.history.heard(
                None,
                now,
                &tamper(world, Message::event(id, &announcement)),
                "",
            );
        }
        match event {
            Event::Resumed => recorder.count("resumed"),
            Event::Credit { cause, .. } => recorder.count(cause.name()),
            Event::Ended(outcome) => {
                recorder.count(outcome.reason.name());
                recorder.live.retain(|_, live| *live != id);
            }
            _ => {}
        }
    }
    recorder.logs.insert(id, log);
}

/// Records a frame that has reached a client.
pub fn heard(world: &World, client: &Player, text: &str) -> Message {
    let message =
        tamper(world, serde_json::from_str(text).expect("a frame that the protocol knows"));
    // The token is left out, because it holds the real time of day and would change the digest.
    let text = text.split(r#","token""#).next().unwrap_or_default();
    world.trace(format_args!("{} gets {text}", client.name.as_str()));
    let mut recorder = world.recorder.borrow_mut();
    (world.began.elapsed(), text).hash(&mut recorder.digest);
    recorder.history.heard(Some(client.id), Instant::now(), &message, text);
    if matches!(&message, Message::Match { view } if view.you.is_none()) {
        recorder.count("watched");
    }
    message
}

fn tamper(world: &World, mut message: Message) -> Message {
    if let (Message::Clocks { credit_ms, .. }, Some(Defect::UnderstatedCredit)) =
        (&mut message, world.options.defect)
    {
        *credit_ms /= 10;
    }
    message
}

pub fn denied(world: &World, id: &str) {
    if !id.parse().is_ok_and(|id| world.recorder.borrow().lost.contains(&id)) {
        world.add_violation(format!("lost_match: {id} was said not to exist"));
    }
}

pub fn is_settled(world: &World) -> bool {
    let shards = (0..world.options.shards).map(|shard| (Slot::Shard(Shard(shard)), LIVE));
    shards
        .chain([(Slot::Lobby, starting::TABLE)])
        .all(|(slot, table)| world.store.borrow().scan(slot, table).is_empty())
}

pub fn summarize(world: &World) -> RunSummary {
    let (recorder, now) = (&mut *world.recorder.borrow_mut(), Instant::now());
    let mut summary = RunSummary {
        violations: std::mem::take(&mut recorder.violations),
        digest: recorder.digest.finish(),
        counts: std::mem::take(&mut recorder.counts),
        ..RunSummary::default()
    };
    for (&id, StoredLog { seating, state, at, .. }) in &recorder.logs {
        recorder.history.final_view(now, &seating.show(id, &state.view(None, *at)));
    }
    for id in recorder.history.matches() {
        let log = recorder.logs.get(&id).filter(|_| !recorder.lost.contains(&id));
        let conditions = conditions::of_match(world, log);
        let verdict = recorder.history.check(id, now, &conditions);
        if !verdict.findings.is_empty() && world.options.trace {
            println!(
                "\nmatch {id}\n{}{}",
                conditions::describe(world, &conditions),
                recorder.history.transcript(id)
            );
        }
        let findings = verdict.findings.iter();
        summary.violations.extend(
            findings
                .map(|finding| format!("{}: {id}: {}", finding.violation.name(), finding.detail)),
        );
        summary.overcharge = summary.overcharge.max(verdict.overcharge);
        summary.over_credit = summary.over_credit.max(verdict.over_credit);
        summary.deadline_delay = summary.deadline_delay.max(verdict.deadline_delay);
    }
    summary
}
