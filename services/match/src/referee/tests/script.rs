//! Runs a match, written as a list of steps, against a real referee and fake presence nodes.
//!
//! Player `A` has seat 0 and is connected to node 1. `B` has seat 1 and is connected to node 2.
//! Nodes 0 and 3 start with no socket. Messages arrive instantly unless a step says otherwise.

use std::cell::Cell;
use std::ops::Range;

use picas_cluster::{NodeId, Progress, Role};
use picas_protocol::{MatchId, Name, Player};
use picas_rules::{
    Action, BySeat, Cause, Format, Millis, Outcome, PublicEvent, Reason, Seat, Setup, Terms,
    Timing, UncheckedCode,
};
use picas_schema::log::{ReplayedLog, Seating};
use picas_schema::message::{
    ClockReading, LastSeen, MatchMessage, PlayerCommand, PresenceReport, SeatPresence, ToPresence,
};
use picas_schema::timekeeping::ClockMark;
use picas_store::StoredEntry;

use crate::referee::{self, Effect, Environment, Inbox, Recovery, Referee};

pub const A: Seat = Seat::Zero;
pub const B: Seat = Seat::One;
pub const CLOCK: i64 = 200_000;
pub const GRACE: i64 = 30_000;

/// How long after a node's death its peers know of it.
const NOTICED_AFTER: i64 = 1_500;

/// A closed socket: the cause if the server closed it, the clock reading at that moment, and when
/// it closed.
type ClosedSocket = (Option<Cause>, Option<ClockReading>, i64);

/// One step of a test: an action, a fault or an assertion. A `u64` is the number of a presence
/// node, and an `i64` is in milliseconds.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Time passes until this instant.
    At(i64),

    // What a player does.
    BothReady,
    Guesses(Seat),
    Resigns(Seat),
    Leaves(Seat, u64),
    Connects(Seat, u64),

    // What happens to a presence node.
    Dies(u64),
    /// The node stays alive, but no message reaches it or leaves it.
    FallsSilent(u64),
    Answers(u64),
    Drains(u64),
    /// From now on, the node sends each message after this delay.
    AnswersAfter(u64, i64),
    /// From now on, the owner overestimates the age of the node's messages by this much.
    SeemsSlow(u64, i64),
    /// The node was frozen for this long, and so has not charged that time to its players.
    HasStalled(u64, i64),

    // What happens to the owner.
    OutageBegins,
    OutageEnds,
    /// An outage of another Redis primary, in which this match can still be stored.
    PartialOutageBegins,
    OwnerDies,
    OwnerHandsOver,
    /// The number is how far ahead the date is on the new owner's machine.
    NewOwner(i64),

    // What must hold now.
    Live,
    Shows(Seat, i64),
    Loses(Seat, Reason),
    /// Asserts all the credits given since the previous `Credits` step.
    Credits(&'static [(Seat, i64, Cause)]),
    /// Asserts which nodes were probed since the previous `Asked` step.
    Asked(&'static [u64]),
}

#[derive(Default)]
struct FakePresence {
    has: BySeat<bool>,
    /// A departure that the match has not heard of: its cause, the reading then, and when it was.
    left: BySeat<Option<ClosedSocket>>,
    /// For each running clock, the move number and when it runs out in the test's time.
    running: BySeat<Option<(u64, i64)>>,
    admitted: BySeat<Option<Millis>>,
    waiting_since: BySeat<Option<i64>>,
    silent_since: Option<i64>,
    is_dead: bool,
    /// The last entry that the node was told of, and the test's time at match time zero.
    seen: Option<(picas_store::Head, i64)>,
    unsent: Vec<MatchMessage>,
    delay: i64,
    seeming_delay: i64,
    /// When the unsent messages leave.
    sends_at: Option<i64>,
}

#[derive(Default)]
struct FakeEnvironment {
    now: i64,
    date_error: i64,
    outages: Vec<Range<i64>>,
    nodes: [FakePresence; 4],
    counter: Cell<u64>,
}

fn node_id(number: u64) -> NodeId {
    NodeId::new(Role::Presence, number)
}

fn number_of(node: NodeId) -> u64 {
    (0..4).find(|&number| node_id(number) == node).unwrap()
}

impl Environment for FakeEnvironment {
    fn now(&self) -> Millis {
        Millis(self.now)
    }

    fn time_of_day(&self) -> Millis {
        Millis(self.now + self.date_error)
    }

    fn random(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1)
    }

    fn is_down(&self) -> bool {
        self.outages.iter().any(|outage| outage.contains(&self.now))
    }

    fn last_up(&self) -> Millis {
        self.now()
    }

    fn downtime(&self) -> Millis {
        self.downtime_since(Millis::ZERO)
    }

    fn downtime_since(&self, since: Millis) -> Millis {
        Millis(
            self.outages
                .iter()
                .map(|outage| (outage.end.min(self.now) - outage.start.max(since.0)).max(0))
                .sum(),
        )
    }

    fn stalled_since(&self, _: Millis) -> Millis {
        Millis::ZERO
    }

    fn is_alive(&self, node: NodeId) -> bool {
        let node = &self.nodes[number_of(node) as usize];
        !node.is_dead || node.silent_since.is_some_and(|since| self.now < since + NOTICED_AFTER)
    }

    fn has_left(&self, _: NodeId) -> bool {
        false
    }

    fn last_answered(&self, node: NodeId, _: MatchId) -> Option<Millis> {
        Some(Millis(self.nodes[number_of(node) as usize].silent_since.unwrap_or(self.now)))
    }

    fn has_received(&self, node: NodeId, _: Millis) -> bool {
        self.nodes[number_of(node) as usize].silent_since.is_none()
    }
}

#[derive(Default)]
struct ScriptRunner {
    env: FakeEnvironment,
    referee: Option<Referee>,
    inbox: Inbox,
    log: Vec<StoredEntry>,
    mark: Option<ClockMark>,
    credits: Vec<(Seat, i64, Cause)>,
    asked: Vec<u64>,
    is_outage_partial: bool,
}

fn seating() -> Seating {
    let player = |seat| {
        let id = if seat == A { "A" } else { "B" }.repeat(22).parse().unwrap();
        Player::guest(id, Name::parse("Ana").unwrap())
    };
    let terms = Terms::new(4, true, Format::Totals, Millis(CLOCK)).unwrap();
    let setup = Setup::new(terms, Millis(GRACE), A);
    Seating {
        players: BySeat::from_fn(player),
        setup,
        at: 0,
        public: false,
        series: Default::default(),
        recorded: false,
        tournament: None,
        paired_by: Default::default(),
        tag: None,
    }
}

pub fn check(steps: &[Step]) {
    let mut runner = ScriptRunner::default();
    (runner.env.nodes[1].has[A], runner.env.nodes[2].has[B]) = (true, true);
    (runner.env.nodes[1].waiting_since[A], runner.env.nodes[2].waiting_since[B]) =
        (Some(0), Some(0));
    runner.take(Step::NewOwner(0));
    runner.asked.clear();
    for &step in steps {
        println!("{step:?}");
        runner.take(step);
    }
}

impl ScriptRunner {
    fn take(&mut self, step: Step) {
        let now = self.env.now;
        match step {
            Step::At(instant) => {
                assert!(instant >= now, "the table runs time backwards");
                // Every instant that the steps or the referee use is a multiple of this.
                for now in (now..=instant).step_by(50) {
                    self.env.now = now;
                    self.run();
                }
            }
            Step::BothReady => Seat::BOTH.into_iter().for_each(|seat| {
                self.command(seat, Action::Ready { secret: UncheckedCode("0042".into()) })
            }),
            Step::Guesses(seat) => {
                let index = self.history().state.move_number(seat) - 1;
                self.command(seat, Action::Guess { index, digits: UncheckedCode("9999".into()) });
            }
            Step::Resigns(seat) => self.command(seat, Action::Resign),
            Step::Leaves(seat, node) => self.close(seat, node, None),
            Step::Connects(seat, node) => {
                (self.node(node).has[seat], self.node(node).waiting_since[seat]) =
                    (true, Some(now));
                self.report(node, None);
            }
            Step::Dies(node) => {
                self.node(node).is_dead = true;
                self.node(node).silent_since.get_or_insert(now);
            }
            Step::FallsSilent(node) => self.node(node).silent_since = Some(now),
            Step::Answers(node) => {
                self.node(node).silent_since = None;
                self.report(node, None);
            }
            Step::Drains(node) => {
                Seat::BOTH.into_iter().for_each(|seat| self.close(seat, node, Some(Cause::Drain)))
            }
            Step::AnswersAfter(node, ms) => self.node(node).delay = ms,
            Step::SeemsSlow(node, ms) => self.node(node).seeming_delay = ms,
            Step::HasStalled(node, ms) => {
                self.node(node).running.0.iter_mut().flatten().for_each(|(_, end)| *end += ms)
            }
            Step::OutageBegins => self.env.outages.push(now..i64::MAX),
            Step::PartialOutageBegins => {
                self.is_outage_partial = true;
                self.take(Step::OutageBegins);
            }
            Step::OutageEnds => self.env.outages.last_mut().unwrap().end = now,
            Step::OwnerDies => self.stop_owner(),
            Step::OwnerHandsOver => {
                self.log.push(self.referee.as_mut().unwrap().hand_over(&self.env).unwrap().entry);
                self.referee = None;
            }
            Step::NewOwner(date_error) => {
                (self.env.date_error, self.env.outages) = (date_error, Vec::new());
                let listed = BySeat::from_fn(|seat| self.listed(&[seat]));
                let recovery = Recovery { listed, mark: self.mark.take(), ..Recovery::default() };
                let (owner, id) =
                    (NodeId::new(Role::Match, self.env.random()), "M".repeat(22).parse().unwrap());
                self.referee = Some(Referee::new(&self.env, owner, id, self.history(), recovery));
            }
            Step::Live => assert_eq!(self.history().state.outcome(), None),
            Step::Shows(seat, left) => {
                let referee = self.referee.as_ref().unwrap();
                assert_eq!(
                    referee.history.state.clock_left(seat, Millis(now) - referee.timekeeping.zero),
                    Millis(left)
                );
            }
            Step::Loses(seat, reason) => {
                assert_eq!(self.history().state.outcome(), Some(Outcome::win(seat.rival(), reason)))
            }
            Step::Credits(credits) => assert_eq!(std::mem::take(&mut self.credits), credits),
            Step::Asked(nodes) => {
                self.asked.sort_unstable();
                self.asked.dedup();
                assert_eq!(std::mem::take(&mut self.asked), nodes);
            }
        }
        self.run();
    }

    fn node(&mut self, number: u64) -> &mut FakePresence {
        &mut self.env.nodes[number as usize]
    }

    /// What is stored, replayed.
    fn history(&self) -> ReplayedLog {
        ReplayedLog::replay(&self.log).unwrap().unwrap_or_else(|| ReplayedLog::new(seating()))
    }

    fn listed(&self, seats: &[Seat]) -> Vec<NodeId> {
        let has =
            |&number: &u64| seats.iter().any(|&seat| self.env.nodes[number as usize].has[seat]);
        (0..4).filter(has).map(node_id).collect()
    }

    fn stop_owner(&mut self) {
        let env = &self.env;
        let silent = (0..4).filter_map(|number| {
            Some((node_id(number), Millis(env.nodes[number as usize].silent_since?)))
        });
        self.mark = Some(ClockMark {
            at: env.now(),
            downtime: env.downtime(),
            silent: silent.map(|(node, since)| (node, Progress::until(since))).collect(),
        });
        self.referee = None;
    }

    fn reading(&mut self, seat: Seat, node: u64) -> Option<ClockReading> {
        let now = self.env.now;
        self.node(node).running[seat]
            .map(|(move_number, end)| ClockReading { move_number, left: Millis(end - now) })
    }

    fn close(&mut self, seat: Seat, node: u64, cause: Option<Cause>) {
        if std::mem::take(&mut self.node(node).has[seat]) {
            self.node(node).left[seat] = Some((cause, self.reading(seat, node), self.env.now));
            self.report(node, None);
        }
    }

    /// Queues a command on the player's highest-numbered node. Until `deliver` sends it, its `held`
    /// field holds the time at which it was queued.
    fn command(&mut self, seat: Seat, action: Action) {
        let node = number_of(*self.listed(&[seat]).last().unwrap());
        let (request, held) = (self.env.random(), self.env.now());
        let (player, reading) = (seating().players[seat].id, self.reading(seat, node));
        self.node(node).unsent.push(MatchMessage::PlayerCommand(PlayerCommand {
            request,
            player,
            action,
            held,
            reading,
            seen: None,
            origin: None,
        }));
        self.run();
    }

    /// The report is filled in when it is sent.
    fn report(&mut self, node: u64, probe: Option<u64>) {
        self.node(node).unsent.push(MatchMessage::Report(PresenceReport {
            version: 1,
            probe,
            ..PresenceReport::default()
        }));
    }

    fn deliver(&mut self, number: u64) {
        let now = self.env.now;
        let node = self.node(number);
        if node.unsent.is_empty() || now < *node.sends_at.get_or_insert(now + node.delay) {
            return;
        }
        node.sends_at = None;
        for mut payload in std::mem::take(&mut self.node(number).unsent) {
            let readings = BySeat::from_fn(|seat| self.reading(seat, number));
            let node = self.node(number);
            match &mut payload {
                MatchMessage::PlayerCommand(command) => command.held = Millis(now) - command.held,
                MatchMessage::Report(report) => {
                    let without_view = Millis::ZERO;
                    report.admitted = Some(node.admitted);
                    report.seen = node.seen.map(|(head, zero)| LastSeen {
                        head,
                        now: Millis(now - zero),
                        since_owner_heard: without_view,
                    });
                    report.seats =
                        BySeat::from_fn(|seat| match (node.waiting_since[seat], node.left[seat]) {
                            (Some(since), _) => SeatPresence::Waiting(Millis(now - since)),
                            _ if node.has[seat] => {
                                SeatPresence::Here { reading: readings[seat], without_view }
                            }
                            (_, Some((cause, reading, at))) => SeatPresence::Left {
                                reading,
                                without_view: Millis(now - at),
                                cause,
                            },
                            _ => SeatPresence::Absent,
                        });
                }
                _ => unreachable!("presence nodes send nothing else"),
            }
            let sent = Millis(now - self.node(number).seeming_delay);
            self.inbox.put(node_id(number), sent, Millis(now), payload).unwrap();
        }
    }

    /// Steps the referee until it only waits.
    fn run(&mut self) {
        while self.referee.is_some() && (self.is_outage_partial || !self.env.is_down()) {
            for number in 0..4 {
                if self.node(number).silent_since.is_none() {
                    self.deliver(number);
                }
            }
            let referee = self.referee.as_mut().unwrap();
            let mut is_idle = false;
            match referee.step(&self.env, &mut self.inbox) {
                referee::Step::Commit(commit) => {
                    self.credits.extend(commit.outcome.news.iter().filter_map(|announcement| {
                        match announcement.news {
                            PublicEvent::Credit { seat, ms, cause } => Some((seat, ms.0, cause)),
                            _ => None,
                        }
                    }));
                    self.log.push(commit.entry);
                    referee.publish(&self.env, commit.outcome);
                }
                referee::Step::LookUp(players) => {
                    let seats: Vec<_> =
                        players.iter().filter_map(|&id| seating().seat_of(id)).collect();
                    self.inbox.listed = Some(self.listed(&seats));
                }
                referee::Step::Wait(until) => {
                    is_idle = until.is_none_or(|until| until.0 > self.env.now)
                }
                referee::Step::Reload(head) => panic!("{head:?} is unknown"),
            }
            let referee = self.referee.as_mut().unwrap();
            let (effects, subscribers) =
                (std::mem::take(&mut referee.effects), referee.subscribers().to_vec());
            if is_idle && effects.is_empty() {
                return;
            }
            for effect in effects {
                match effect {
                    Effect::Broadcast(update) => {
                        subscribers.iter().for_each(|&to| self.receive(number_of(to), &update))
                    }
                    Effect::Send(to, message) => self.receive(number_of(to), &message),
                    Effect::Answer(..) => unreachable!("no lobby asks"),
                }
            }
        }
    }

    fn receive(&mut self, number: u64, message: &ToPresence) {
        let now = self.env.now;
        self.asked.extend(matches!(message, ToPresence::Probe { .. }).then_some(number));
        let node = self.node(number);
        let relay = |node: &mut FakePresence, timing: &Timing| {
            for seat in Seat::BOTH {
                let known = node.running[seat]
                    .filter(|(move_number, _)| *move_number == timing.move_numbers[seat]);
                let turn =
                    known.unwrap_or((timing.move_numbers[seat], now + timing.clocks[seat].0));
                node.running[seat] = (node.has[seat] && timing.running[seat]).then_some(turn);
            }
        };
        match message {
            _ if node.silent_since.is_some() => {}
            ToPresence::Probe { token, .. } => self.report(number, Some(*token)),
            ToPresence::Update { head, now: time, news, .. } => {
                node.seen = Some((*head, now - time.0));
                news.iter().for_each(|announcement| relay(node, &announcement.timing));
            }
            ToPresence::ReportReply(synced) => {
                for seat in Seat::BOTH
                    .into_iter()
                    .filter(|&seat| node.admitted[seat] != synced.admitted[seat])
                {
                    node.running[seat] = None;
                }
                (node.left, node.waiting_since) = Default::default();
                (node.admitted, node.seen) =
                    (synced.admitted, Some((synced.head, now - synced.now.0)));
                relay(node, &synced.timing);
            }
            _ => {}
        }
    }
}
