//! Makes all decisions for one match: which commands are accepted, who is connected, and how much
//! time each player is charged.
//!
//! The referee does no I/O and has no timer. The actor calls [`Referee::step`] with an
//! [`Environment`] and an [`Inbox`], does what the returned [`Step`] says, and carries out the
//! [`Effect`]s.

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
    GuessOrigin, NOTICEABLE, PresenceReport, Query, QueryResult, ReportReply, RequestId,
    SeatPresence, ToLobby, ToPresence,
};
use picas_schema::timekeeping::{SeatNode, Timekeeping};
use picas_store::{EntryId, Head, StoredEntry};

use self::absence::SeatState;
pub use self::inbox::Inbox;
use self::inbox::Received;
use self::probe::{NEW_CONNECTION_TIMEOUT, PROBE_TIMEOUT, Probe, RECOVERY_TIMEOUT};
pub use self::recovery::Recovery;
use crate::bot::BotTurn;

/// How long after a deadline we probe the presence nodes. Their count of a clock starts slightly
/// after ours, so this gives it time to run out too.
const DEADLINE_SLACK: Millis = Millis(50);

/// A healthy node confirms at least this often that matches can run. At a handover, a longer gap
/// counts as an outage.
const UNCONFIRMED_AFTER: Millis = Millis(600);

/// What the referee needs to know about its node and the cluster, as of one instant. Instants are
/// on the node's clock. Tests supply a fake.
pub trait Environment {
    fn now(&self) -> Millis;
    fn time_of_day(&self) -> Millis;
    fn random(&self) -> u64;
    /// Whether the node is in an outage: it can't reach the store, or no presence node is ready.
    fn is_down(&self) -> bool;
    /// The last instant at which the node is known not to have been in an outage.
    fn last_up(&self) -> Millis;
    /// The total time that the node has spent in outages since it started.
    fn downtime(&self) -> Millis;
    fn downtime_since(&self, since: Millis) -> Millis;
    /// The part of [`Self::downtime_since`] in which the node's own process was not running.
    fn stalled_since(&self, since: Millis) -> Millis;
    fn is_alive(&self, node: NodeId) -> bool;
    /// Whether `node` has shut down cleanly, as opposed to crashing.
    fn has_left(&self, node: NodeId) -> bool;
    /// The last instant at which the presence node `node` is known to have had nothing unsent for
    /// this match.
    fn last_answered(&self, node: NodeId, id: MatchId) -> Option<Millis>;
    /// Whether `node` has acknowledged a batch sent after `instant`. If so, everything sent to it
    /// earlier has either arrived or been lost.
    fn has_received(&self, node: NodeId, instant: Millis) -> bool;
}

/// The state machine that decides one match. It applies the rules of the game and of fair time to
/// the messages in the [`Inbox`].
pub struct Referee {
    id: MatchId,
    /// The match's state. It is ahead of the store only while a [`Commit`] is in flight.
    pub history: ReplayedLog,
    /// The messages to send. The actor takes them after each call.
    pub effects: Vec<Effect>,
    /// The input for the first round, which consumes it. `timekeeping.zero` is only a guess until
    /// then.
    recovery: Option<Recovery>,
    timekeeping: Timekeeping,
    seats: BySeat<SeatState>,
    /// The span of match time from when the previous owner stopped until this one took over.
    ownerless: Range<Millis>,
    /// The spans of match time in which recent slow appends were in flight.
    slow_commits: Vec<Range<Millis>>,
    /// The presence nodes that are told of each entry.
    subscribers: Vec<NodeId>,
    probe: Option<Probe>,
    /// The latest refusals, so that a late copy of a refused command isn't judged afresh.
    refused: VecDeque<(NodeId, RequestId, Failure)>,
    /// The store has lost entries that it had acknowledged, so the match must be aborted.
    pub is_lost: bool,
}

/// What the actor does next.
pub enum Step {
    /// Store this, then call [`Referee::publish`].
    Commit(Box<Commit>),
    /// Another node has seen this entry and we don't have it, so read the log again.
    Reload(Head),
    /// Look up which presence nodes these players are connected to, put the answer in
    /// [`Inbox::listed`], and step again.
    LookUp(Vec<PlayerId>),
    /// Wait until a message arrives or, if an instant is given, until the node's clock reaches it.
    Wait(Option<Millis>),
}

/// A message that the referee wants the actor to send.
pub enum Effect {
    /// A [`ToPresence::Update`], to send to each of [`Referee::subscribers`].
    Broadcast(ToPresence),
    Send(NodeId, ToPresence),
    Answer(NodeId, ToLobby),
}

/// A log entry for the actor to append, and what to publish once it is stored.
pub struct Commit {
    /// The entry that this one must follow. The store refuses the append if the log ends elsewhere.
    pub after: Option<Head>,
    pub entry: StoredEntry,
    pub outcome: RoundOutcome,
}

/// The working state of one [`Referee::step`]: the events decided so far, all at the match time
/// `now`.
struct Round<'a> {
    env: &'a dyn Environment,
    now: Millis,
    /// How much time just before `now` is treated as an outage although the node has not detected
    /// one. Only a handover sets it.
    unconfirmed: Millis,
    events: Vec<Event>,
    outcome: RoundOutcome,
}

/// The announcements and replies of one round. They are held back until its events are stored.
#[derive(Default)]
pub struct RoundOutcome {
    now: Millis,
    /// The last log entry when the round began.
    began_at: Option<Head>,
    pub news: Vec<Announcement>,
    reports: Vec<(NodeId, PresenceReport)>,
    answers: Vec<(NodeId, ToPresence)>,
    /// If the round ended the match by a timeout or a forfeit, how long after the deadline it did
    /// so.
    pub overdue: Option<Millis>,
    /// The origin of the player's guess that the round accepted, and how long it had waited in the inbox.
    pub guess: Option<(GuessOrigin, Millis)>,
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
        let seat_nodes = seats.flat_map(|seat| &seat.nodes).map(|seat_node| &seat_node.node);
        for &node in seat_nodes.chain(recovery.listed.0.iter().flatten()) {
            probe.ask(node, None, env.now(), RECOVERY_TIMEOUT);
        }
        let (epoch, downtime, seats) = Default::default();
        Self {
            id,
            effects: Vec::new(),
            timekeeping: Timekeeping {
                owner,
                zero: env.now() - history.at,
                epoch,
                downtime,
                seats,
            },
            seats: BySeat::default(),
            ownerless: Range::default(),
            slow_commits: Vec::new(),
            subscribers: Vec::new(),
            probe: is_live.then_some(probe),
            refused: VecDeque::new(),
            is_lost: is_live && !recovery.known_heads.iter().all(|&head| history.contains(head)),
            recovery: is_live.then_some(recovery),
            history,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.history.state.outcome().is_some()
    }

    pub fn subscribers(&self) -> &[NodeId] {
        &self.subscribers
    }

    /// Returns the input for the bot's move, if the match has a bot and is waiting for it.
    pub fn bot_turn(&self, now: Millis) -> Option<BotTurn> {
        let ReplayedLog { seating, state, .. } = &self.history;
        let (seat, level) = seating.bot().filter(|&(seat, _)| state.awaits(seat))?;
        let view = state.view(Some(seat), now - self.timekeeping.zero);
        Some(BotTurn { player: seating.players[seat].id, level, seat, view })
    }

    fn is_bot(&self, seat: Seat) -> bool {
        self.history.seating.players[seat].bot.is_some()
    }

    /// Handles what is in the inbox and any deadline that has passed, and says what the actor must
    /// do next.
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
            probe.as_ref().and_then(|probe| Some(probe.hears_until? - self.timekeeping.zero));

        self.drop_silent_nodes(&round, inbox, probe.as_ref());
        self.take_reports(&mut round, inbox);
        let is_busy = probe.is_some() || !inbox.commands.is_empty() || self.must_store(&round);
        self.credit_absences(&mut round, is_busy);
        self.judge_moves(&mut round, inbox, heard_until);
        if inbox.is_cancelled && !self.has_ended() {
            self.apply(&mut round, Event::Ended(Outcome::CANCELLED));
        }
        self.record_departures(&mut round);

        if self.must_store(&round) {
            return Step::Commit(self.commit(round));
        }
        self.publish(env, round.outcome);
        self.wait_or_probe(env, inbox)
    }

    /// Builds this owner's last log entry, which tells the next owner exactly when it stopped.
    /// Returns `None` if the match has ended or has not been recovered yet.
    pub fn hand_over(&mut self, env: &dyn Environment) -> Option<Box<Commit>> {
        if self.recovery.is_some() || self.has_ended() {
            return None;
        }
        let mut round = self.round(env);
        // A lagging node detects outages late, and the next owner can't learn of one that it
        // missed. So a long time without confirmation is given back as an outage.
        let unconfirmed = env.now() - env.last_up();
        if unconfirmed > UNCONFIRMED_AFTER {
            round.unconfirmed = unconfirmed;
        }
        self.drop_silent_nodes(&round, &Inbox::default(), None);
        self.credit_absences(&mut round, true);
        self.record_departures(&mut round);
        for seat in Seat::BOTH {
            let seat_nodes = self.timekeeping.seats[seat].nodes.iter();
            let dated = |seat_node| SeatNode {
                answered: Some(self.last_answered(&round, seat_node, None)),
                ..*seat_node
            };
            self.timekeeping.seats[seat].nodes = seat_nodes.map(dated).collect();
        }
        self.apply(&mut round, Event::HandedOver);
        Some(self.commit(round))
    }

    /// Queues the updates and replies of a round. Call it only once the round's events are stored.
    pub fn publish(&mut self, env: &dyn Environment, outcome: RoundOutcome) {
        let RoundOutcome { now, began_at, news, reports, answers, guess, .. } = outcome;
        let Some(head) = self.history.head() else { return };
        let delay =
            Some(env.now() - self.timekeeping.zero - now).filter(|&delay| delay > NOTICEABLE);
        if let Some(delay) = delay {
            self.slow_commits.retain(|commit| now - commit.end < PROBE_TIMEOUT);
            self.slow_commits.push(now..now + delay + NOTICEABLE);
        }
        let delay = delay.unwrap_or_default();
        if began_at != Some(head) {
            let origin = guess.map(|(origin, _)| origin);
            let update = ToPresence::Update { id: self.id, head, now, delay, news, origin };
            self.effects.push(Effect::Broadcast(update));
        }
        for (to, report) in reports.into_iter().filter(|(_, report)| report.version > 0) {
            let state = &self.history.state;
            let is_behind = report.seen.map(|seen| seen.head) != began_at || self.is_lost;
            let seats =
                Seat::BOTH.into_iter().filter(|&seat| report.seats[seat] != SeatPresence::Absent);
            let viewers = seats.map(Some).chain(report.spectators.then_some(None));
            let viewers = viewers.filter(|_| report.wants_views || is_behind);
            let synced = ReportReply {
                id: self.id,
                version: report.version,
                head,
                now,
                delay,
                timing: state.timing(now),
                seating: self.history.seating.clone(),
                admitted: BySeat::from_fn(|seat| {
                    self.seat_node(seat, to).map(|seat_node| seat_node.admitted)
                }),
                unseen: BySeat::from_fn(|seat| {
                    let since = self.seat_node(seat, to).map_or(now, |seat_node| seat_node.synced);
                    state.clock_gain(seat, now - since, now)
                }),
                views: viewers.map(|viewer| state.view(viewer, now)).collect(),
            };
            self.effects.push(Effect::Send(to, ToPresence::ReportReply(Box::new(synced))));
        }
        self.effects.extend(answers.into_iter().map(|(to, answer)| Effect::Send(to, answer)));
    }

    /// Starts or advances a probe of the presence nodes. Returns when to step again if it is still
    /// waiting for answers.
    fn poll_probe(&mut self, env: &dyn Environment, inbox: &mut Inbox) -> Option<Millis> {
        let to_probe = if self.has_ended() { Vec::new() } else { self.nodes_to_probe(inbox) };
        for (node, since) in to_probe {
            let probe = self.probe.get_or_insert_with(|| Probe::new(env.random()));
            probe.ask(node, Some(since), env.now(), NEW_CONNECTION_TIMEOUT);
        }
        let probe = self.probe.as_mut()?;
        // During recovery we also probe each node that has already reported a player, because its
        // report may be older than the previous owner's last entry.
        let of_players =
            inbox.reports.iter().filter(|report| report.body.seats != BySeat::default());
        for report in of_players.filter(|_| self.recovery.is_some()) {
            probe.ask(report.from, None, env.now(), RECOVERY_TIMEOUT);
        }
        let (id, players) = (self.id, self.history.seating.player_ids());
        let send = |to, token| {
            self.effects.push(Effect::Send(to, ToPresence::Probe { id, token, players }))
        };
        probe.poll(env, inbox, send)
    }

    fn round<'a>(&self, env: &'a dyn Environment) -> Round<'a> {
        let now = env.now() - self.timekeeping.zero;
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

    /// Whether the round needs a log entry. A change in the players' presence nodes needs one even
    /// without an event, because the next owner must know which nodes to probe.
    fn must_store(&self, round: &Round) -> bool {
        let stored = self.history.timekeeping.as_ref().filter(|_| !self.has_ended());
        let has_changed = |stored: &Timekeeping, seat: Seat| {
            !stored.seats[seat].nodes.iter().map(|seat_node| seat_node.node).eq(self.node_ids(seat))
        };
        !round.events.is_empty()
            || round.outcome.began_at.is_none()
            || stored
                .is_some_and(|stored| Seat::BOTH.into_iter().any(|seat| has_changed(stored, seat)))
    }

    fn commit(&mut self, round: Round) -> Box<Commit> {
        let Round { env, now, events, outcome, .. } = round;
        self.timekeeping.downtime = env.downtime();
        let entry = self.history.extend(EntryId(env.random()), now, events, &self.timekeeping);
        Box::new(Commit { after: outcome.began_at, entry, outcome })
    }

    /// Ends a step that has nothing more to decide. It waits for the next deadline or, if that has
    /// passed, starts a probe to learn whether a move or a reconnection is still on its way.
    fn wait_or_probe(&mut self, env: &dyn Environment, inbox: &Inbox) -> Step {
        let (state, zero) = (&self.history.state, self.timekeeping.zero);
        let Some(deadline) = state.next_deadline() else { return Step::Wait(None) };
        // A command is left in the inbox only if it seems to have come too late.
        if inbox.commands.is_empty() {
            // An absent player's time stands still during an outage, so only connected players'
            // clocks matter then. The actor is woken when the outage ends.
            let now = env.now() - zero;
            let running = Seat::BOTH
                .into_iter()
                .filter(|&seat| self.has_connection(seat) && state.awaits(seat));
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
        // Outages are detected late, and one may have begun before the absent player's time ran
        // out. So we wait until the node has confirmed that it was up at about the deadline.
        if !self.has_connection(deadline.seat)
            && !env.is_down()
            && env.last_up() + NOTICEABLE + NOTICEABLE < zero + deadline.at
        {
            return Step::Wait(Some(env.now() + DEADLINE_SLACK));
        }
        let mut probe = Probe::new(env.random());
        probe.hears_until = Some(env.now());
        for node in Seat::BOTH.into_iter().flat_map(|seat| self.node_ids(seat)) {
            probe.ask(node, None, env.now(), PROBE_TIMEOUT);
        }
        // An absent player may be reconnecting right now, so we also probe the nodes that the
        // directory lists for them.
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
                    let view = Box::new(state.view(None, env.now() - self.timekeeping.zero));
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
