//! Decides what happens next in one match: whose command stands, who is here, and whose time it was.
//!
//! It has no store, bus or timer. The actor calls [`Referee::step`] with an [`Environment`] and an
//! [`Inbox`], does what the returned [`Step`] says, and carries out the [`Effect`]s.

mod absence;
mod connections;
mod departure;
mod inbox;
mod moves;
mod probe;
mod recovery;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;

use picas_cluster::NodeId;
use picas_protocol::{Failure, MatchId, PlayerId};
use picas_rules::{Announcement, BySeat, Event, Millis, Outcome, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::message::{
    NOTICEABLE, PresenceReport, Query, QueryResult, RequestId, SeatPresence, Synced, ToLobby,
    ToPresence,
};
use picas_schema::timekeeping::{SeatNode, Timekeeping};
use picas_store::{EntryId, Head, Stored};

use self::absence::SeatState;
pub use self::inbox::Inbox;
use self::inbox::Received;
use self::probe::{NEWCOMER_PATIENCE, PATIENCE, Probe, RECOVERY_PATIENCE};
pub use self::recovery::Recovery;
use crate::bot::Prompt;

/// How long after a deadline we ask about it. By then the player's own clock, which started a
/// little after ours, has run out too.
const DEADLINE_SLACK: Millis = Millis(50);

/// A node that is well has had word within this time that matches can run.
const UNCONFIRMED_AFTER: Millis = Millis(600);

/// What the referee may ask of its node, as of one instant. Instants are on the node's clock.
pub trait Environment {
    fn now(&self) -> Millis;
    fn time_of_day(&self) -> Millis;
    fn random(&self) -> u64;
    /// Whether matches can't run: the store is out of reach, or no presence node is ready.
    fn is_down(&self) -> bool;
    /// The last instant at which they are known to have been able to.
    fn last_up(&self) -> Millis;
    /// For how long they could not in the node's whole life.
    fn downtime(&self) -> Millis;
    fn downtime_since(&self, since: Millis) -> Millis;
    /// The part of that in which the node itself did not run.
    fn stalled_since(&self, since: Millis) -> Millis;
    fn is_alive(&self, node: NodeId) -> bool;
    /// Whether it has shut down in good order.
    fn has_left(&self, node: NodeId) -> bool;
    /// The last instant at which a presence node had nothing left to tell this match.
    fn last_answered(&self, node: NodeId, id: MatchId) -> Option<Millis>;
    /// Whether it has read, or lost, all that was sent to it before `instant`.
    fn has_received(&self, node: NodeId, instant: Millis) -> bool;
}

pub struct Referee {
    id: MatchId,
    /// Runs ahead of the store only while a [`Commit`] is in flight.
    pub history: ReplayedLog,
    /// What is to be sent. The actor empties it after each call.
    pub effects: Vec<Effect>,
    /// `None` after the first round, which is when `record.zero` becomes known.
    recovery: Option<Recovery>,
    record: Timekeeping,
    seats: BySeat<SeatState>,
    /// The match time between the last owner and this one.
    ownerless: Range<Millis>,
    /// The match time that the latest slow entries took to store.
    slow_commits: Vec<Range<Millis>>,
    /// The presence nodes that are told of each entry.
    followers: Vec<NodeId>,
    probe: Option<Probe>,
    /// The latest refusals, so that a late copy of a refused command isn't judged afresh.
    refused: VecDeque<(NodeId, RequestId, Failure)>,
    /// Some history that was acknowledged is not in the store.
    pub is_lost: bool,
}

/// What the actor does next.
pub enum Step {
    /// Store this, then call [`Referee::publish`].
    Commit(Box<Commit>),
    /// Someone has been told of an entry that we don't have: read the log again.
    Reload(Head),
    /// Put the nodes that the directory lists for these players in the inbox, and step again.
    LookUp(Vec<PlayerId>),
    /// Nothing, until a message comes or the node's clock reaches this instant.
    Wait(Option<Millis>),
}

pub enum Effect {
    /// An [`ToPresence::Update`], for each of [`Referee::followers`].
    Broadcast(ToPresence),
    Send(NodeId, ToPresence),
    Answer(NodeId, ToLobby),
}

pub struct Commit {
    pub after: Option<Head>,
    pub entry: Stored,
    pub outcome: RoundOutcome,
}

/// All that one step decides, at one instant of the match.
struct Round<'a> {
    env: &'a dyn Environment,
    now: Millis,
    /// How much of the time just before `now` counts as an outage, though none has been noticed.
    unconfirmed: Millis,
    events: Vec<Event>,
    outcome: RoundOutcome,
}

/// What is to be said of a round once its events are stored.
#[derive(Default)]
pub struct RoundOutcome {
    now: Millis,
    began_at: Option<Head>,
    pub news: Vec<Announcement>,
    reports: Vec<(NodeId, PresenceReport)>,
    answers: Vec<(NodeId, ToPresence)>,
    /// If the round ended the match on a deadline, how long after it.
    pub overdue: Option<Millis>,
}

impl Referee {
    pub fn new(
        env: &dyn Environment,
        owner: NodeId,
        id: MatchId,
        history: ReplayedLog,
        recovery: Recovery,
    ) -> Self {
        let is_live = history.state.outcome().is_none();
        let mut probe = Probe::new(env.random());
        let seats = history.timekeeping.iter().flat_map(|record| &record.seats.0);
        let holders = seats.flat_map(|seat| &seat.holders).map(|holder| &holder.node);
        for &node in holders.chain(recovery.listed.0.iter().flatten()) {
            probe.ask(node, None, env.now(), RECOVERY_PATIENCE);
        }
        let (epoch, downtime, seats) = Default::default();
        Self {
            id,
            effects: Vec::new(),
            record: Timekeeping { owner, zero: env.now() - history.at, epoch, downtime, seats },
            seats: BySeat::default(),
            ownerless: Range::default(),
            slow_commits: Vec::new(),
            followers: Vec::new(),
            probe: is_live.then_some(probe),
            refused: VecDeque::new(),
            is_lost: is_live && !recovery.witnessed.iter().all(|&head| history.contains(head)),
            recovery: is_live.then_some(recovery),
            history,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.history.state.outcome().is_some()
    }

    pub fn followers(&self) -> &[NodeId] {
        &self.followers
    }

    /// What the bot may know, if the match is waiting for it.
    pub fn bot_prompt(&self, now: Millis) -> Option<Prompt> {
        let ReplayedLog { seating, state, .. } = &self.history;
        let (seat, level) = seating.bot().filter(|&(seat, _)| state.awaits(seat))?;
        let view = state.view(Some(seat), now - self.record.zero);
        Some(Prompt { player: seating.players[seat].id, level, seat, view })
    }

    fn is_bot(&self, seat: Seat) -> bool {
        self.history.seating.players[seat].bot.is_some()
    }

    pub fn step(&mut self, env: &dyn Environment, inbox: &mut Inbox) -> Step {
        if !self.has_ended()
            && !self.is_lost
            && let Some(head) = inbox.heads().find(|&head| !self.history.contains(head))
        {
            return Step::Reload(head);
        }
        self.answer_queries(env, inbox);
        if let Some(until) = self.poll_probe(env, inbox) {
            return Step::Wait(Some(until));
        }
        let probe = self.probe.take();
        inbox.reports.retain(|report| env.is_alive(report.from));
        let mut round = match self.recovery.take() {
            Some(recovery) => self.recover(env, &recovery, inbox),
            None => self.round(env),
        };
        if self.is_lost && !self.has_ended() {
            self.apply(&mut round, Event::Ended(Outcome::ABORTED));
        }
        let heard_until =
            probe.as_ref().and_then(|probe| Some(probe.hears_until? - self.record.zero));

        self.drop_silent_nodes(&round, inbox, probe.as_ref());
        self.take_reports(&mut round, inbox);
        let is_busy = probe.is_some() || !inbox.commands.is_empty() || self.must_store(&round);
        self.settle_absences(&mut round, is_busy);
        self.judge_moves(&mut round, inbox, heard_until);
        self.record_departures(&mut round);

        if self.must_store(&round) {
            return Step::Commit(self.commit(round));
        }
        self.publish(env, round.outcome);
        self.wait_or_probe(env, inbox)
    }

    /// The entry that stores the clocks, so that the next owner knows exactly when this one stopped.
    pub fn hand_over(&mut self, env: &dyn Environment) -> Option<Box<Commit>> {
        if self.recovery.is_some() || self.has_ended() {
            return None;
        }
        let mut round = self.round(env);
        // A node that lags notices an outage late, and the next owner can't know of one that it missed.
        let unconfirmed = env.now() - env.last_up();
        if unconfirmed > UNCONFIRMED_AFTER {
            round.unconfirmed = unconfirmed;
        }
        self.drop_silent_nodes(&round, &Inbox::default(), None);
        self.settle_absences(&mut round, true);
        self.record_departures(&mut round);
        for seat in Seat::BOTH {
            let holders = self.record.seats[seat].holders.iter();
            let dated = |holder| SeatNode {
                answered: Some(self.last_answered(&round, holder, None)),
                ..*holder
            };
            self.record.seats[seat].holders = holders.map(dated).collect();
        }
        self.apply(&mut round, Event::HandedOver);
        Some(self.commit(round))
    }

    /// Tells everyone of a round whose events are stored.
    pub fn publish(&mut self, env: &dyn Environment, outcome: RoundOutcome) {
        let RoundOutcome { now, began_at, news, reports, answers, .. } = outcome;
        let Some(head) = self.history.head() else { return };
        let delay = Some(env.now() - self.record.zero - now).filter(|&delay| delay > NOTICEABLE);
        if let Some(delay) = delay {
            self.slow_commits.retain(|commit| now - commit.end < PATIENCE);
            self.slow_commits.push(now..now + delay + NOTICEABLE);
        }
        let delay = delay.unwrap_or_default();
        if began_at != Some(head) {
            let update = ToPresence::Update { id: self.id, head, now, delay, news };
            self.effects.push(Effect::Broadcast(update));
        }
        for (to, report) in reports.into_iter().filter(|(_, report)| report.version > 0) {
            let state = &self.history.state;
            let is_behind = report.seen.map(|seen| seen.head) != began_at || self.is_lost;
            let seats =
                Seat::BOTH.into_iter().filter(|&seat| report.seats[seat] != SeatPresence::Absent);
            let viewers = seats.map(Some).chain(report.spectators.then_some(None));
            let viewers = viewers.filter(|_| report.wants_views || is_behind);
            let synced = Synced {
                id: self.id,
                version: report.version,
                head,
                now,
                delay,
                timing: state.timing(now),
                seating: self.history.seating.clone(),
                admitted: BySeat::from_fn(|seat| {
                    self.holder(seat, to).map(|holder| holder.admitted)
                }),
                unseen: BySeat::from_fn(|seat| {
                    let since = self.holder(seat, to).map_or(now, |holder| holder.synced);
                    state.clock_gain(seat, now - since, now)
                }),
                views: viewers.map(|viewer| state.view(viewer, now)).collect(),
            };
            self.effects.push(Effect::Send(to, ToPresence::Synced(Box::new(synced))));
        }
        self.effects.extend(answers.into_iter().map(|(to, answer)| Effect::Send(to, answer)));
    }

    /// Returns when to step again, if a probe is still open.
    fn poll_probe(&mut self, env: &dyn Environment, inbox: &mut Inbox) -> Option<Millis> {
        let in_doubt = if self.has_ended() { Vec::new() } else { self.nodes_in_doubt(inbox) };
        for (node, since) in in_doubt {
            let probe = self.probe.get_or_insert_with(|| Probe::new(env.random()));
            probe.ask(node, Some(since), env.now(), NEWCOMER_PATIENCE);
        }
        let probe = self.probe.as_mut()?;
        // A report that was waiting for this actor may be older than the last owner's word.
        let of_players =
            inbox.reports.iter().filter(|report| report.body.seats != BySeat::default());
        for report in of_players.filter(|_| self.recovery.is_some()) {
            probe.ask(report.from, None, env.now(), RECOVERY_PATIENCE);
        }
        let (id, players) = (self.id, self.history.seating.player_ids());
        let send = |to, token| {
            self.effects.push(Effect::Send(to, ToPresence::Probe { id, token, players }))
        };
        probe.poll(env, inbox, send)
    }

    fn round<'a>(&self, env: &'a dyn Environment) -> Round<'a> {
        let now = env.now() - self.record.zero;
        let outcome =
            RoundOutcome { now, began_at: self.history.head(), ..RoundOutcome::default() };
        Round { env, now, unconfirmed: Millis::ZERO, events: Vec::new(), outcome }
    }

    fn apply(&mut self, round: &mut Round, event: Event) {
        self.history
            .apply(round.now, &event)
            .expect("the referee decides only what the rules allow");
        round.outcome.news.extend(self.history.state.announce(&event, round.now));
        round.events.push(event);
    }

    /// A change of holders is stored even without an event, since the next owner must know whom to ask.
    fn must_store(&self, round: &Round) -> bool {
        let stored = self.history.timekeeping.as_ref().filter(|_| !self.has_ended());
        let has_changed = |stored: &Timekeeping, seat: Seat| {
            !stored.seats[seat].holders.iter().map(|holder| holder.node).eq(self.holders(seat))
        };
        !round.events.is_empty()
            || round.outcome.began_at.is_none()
            || stored
                .is_some_and(|stored| Seat::BOTH.into_iter().any(|seat| has_changed(stored, seat)))
    }

    fn commit(&mut self, round: Round) -> Box<Commit> {
        let Round { env, now, events, outcome, .. } = round;
        self.record.downtime = env.downtime();
        let entry = self.history.extend(EntryId(env.random()), now, events, &self.record);
        Box::new(Commit { after: outcome.began_at, entry, outcome })
    }

    /// Nothing is left to decide. Waits for the next deadline, or asks about one that has come.
    fn wait_or_probe(&mut self, env: &dyn Environment, inbox: &Inbox) -> Step {
        let (state, zero) = (&self.history.state, self.record.zero);
        let Some(deadline) = state.next_deadline() else { return Step::Wait(None) };
        // A command is left in the inbox only if it seems to have come too late.
        if inbox.commands.is_empty() {
            // An absent player's time stands still during an outage. We are woken at its end.
            let now = env.now() - zero;
            let running =
                Seat::BOTH.into_iter().filter(|&seat| self.is_held(seat) && state.awaits(seat));
            let of_connected = running.map(|seat| now + state.clock_left(seat, now)).min();
            let Some(at) = (if env.is_down() { of_connected } else { Some(deadline.at) }) else {
                return Step::Wait(None);
            };
            let due = zero + at + DEADLINE_SLACK;
            if due > env.now() {
                let pause_end = state.next_pause_end().map(|end| zero + end);
                return Step::Wait(Some(
                    pause_end.filter(|&end| end > env.now()).unwrap_or(due).min(due),
                ));
            }
        }
        // An outage is noticed late, and may have begun before an absent player's time ran out.
        if !self.is_held(deadline.seat)
            && !env.is_down()
            && env.last_up() + NOTICEABLE + NOTICEABLE < zero + deadline.at
        {
            return Step::Wait(Some(env.now() + DEADLINE_SLACK));
        }
        let mut probe = Probe::new(env.random());
        probe.hears_until = Some(env.now());
        for node in Seat::BOTH.into_iter().flat_map(|seat| self.holders(seat)) {
            probe.ask(node, None, env.now(), PATIENCE);
        }
        // A player who is away may be coming in, through a node that the directory lists.
        let away = Seat::BOTH.into_iter().filter(|&seat| state.is_away(seat));
        let away: Vec<_> = away.map(|seat| self.history.seating.players[seat].id).collect();
        probe.awaits_directory = !away.is_empty();
        self.probe = Some(probe);
        if away.is_empty() { Step::Wait(Some(env.now())) } else { Step::LookUp(away) }
    }

    fn answer_queries(&mut self, env: &dyn Environment, inbox: &mut Inbox) {
        if self.recovery.is_some() {
            return;
        }
        let ReplayedLog { state, seating, .. } = &self.history;
        for Received { from: to, body: (request, query), .. } in inbox.queries.drain(..) {
            let result = match query {
                Query::View => {
                    let view = Box::new(state.view(None, env.now() - self.record.zero));
                    QueryResult::View { seating: Box::new(seating.clone()), view }
                }
                Query::Rows { seat, from } => QueryResult::rows(state, seat, from),
            };
            self.effects.push(Effect::Answer(
                to,
                ToLobby::QueryAnswer { request, result: Some(Box::new(result)) },
            ));
        }
    }
}
