//! The actor of one tournament. It is a task with an inbox and one timer.
//!
//! Each step gathers results and requests, decides what follows, and appends that to the log as one
//! entry. Only then does it answer, or start a match.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{FencedLog, RETRY};
use picas_protocol::{Failure, MatchId, TournamentId};
use picas_rules::{BySeat, Millis};
use picas_schema::tournament::log::{self, Entry, ReplayedLog, Subject};
use picas_schema::tournament::request::TournamentRequest;
use picas_schema::tournament::results;
use picas_tournament::{Event, MatchReport, PairingNumber, Participation, Phase, System};
use rand::RngExt;
use tokio::time::{Instant, sleep, timeout_at};

use super::blocks::KnownBlocks;
use super::clock::PairingClock;
use super::commands;
use super::context::{Context, off_thread};
use super::inbox::{Inbox, Received};
use super::launch::{Launch, Progress};
use super::storage::{self, Loaded};
use super::supervisor::Supervisor;
use super::tally::Tally;
use super::views::{Ranking, Snapshot};
use crate::error::LobbyError;
use crate::matchmaking::MatchIds;
use crate::metrics;

/// The least time between two steps. What arrives in it is handled together.
const STEP_PAUSE: Duration = Duration::from_millis(10);

/// How often a running tournament pairs its free players, and how often it may look for results.
const TICK: Duration = Duration::from_millis(250);

/// How often a tournament with nothing to do makes sure that its state is still the stored one.
const IDLE_TICK: Duration = Duration::from_secs(30);

/// A running tournament looks for results unprompted, and stores its time, this often. So it is also the
/// most time that a takeover can give back too much, and the most by which an answer can be out of date.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// With no match in play, the time is stored only after this fraction of what is left. An empty arena of a
/// day then has under a thousand entries.
const IDLE_STORES: u32 = 100;

/// A tournament that its host has not started after this long is cancelled.
const WAITS_FOR_HOST: Duration = Duration::from_secs(7 * 24 * 3600);

/// How long a closed tournament stays in memory after it was last asked for.
const LINGER: Duration = Duration::from_secs(30);

/// The pause before a tournament is loaded or closed again, after a failure that is unlikely to pass soon.
const LONG_RETRY: Duration = Duration::from_secs(5);

/// Runs a tournament until it is closed, or is no longer this lobby's.
pub async fn run(cx: Rc<Context>, id: TournamentId, inbox: Rc<Inbox>) {
    let mut failures = 0;
    while cx.owns(id) {
        let (log, is_closed) = match storage::load(&cx, id).await {
            Ok(Loaded::Open(log)) => (log, false),
            Ok(Loaded::Closed(log)) => (log, true),
            Ok(Loaded::Unknown) => return refuse_all(&cx, &inbox, Failure::no_such_tournament()),
            Ok(Loaded::Unreadable) => {
                tracing::error!(tournament = %id, "the tournament's log can't be read, and is left as it is");
                sleep(LONG_RETRY).await;
                continue;
            }
            // The store has no such tournament, and the database is down.
            Err(LobbyError::Refused(failure)) => return refuse_all(&cx, &inbox, failure),
            Err(_) => {
                failures += 1;
                sleep((RETRY * failures).min(SYNC_EVERY)).await;
                continue;
            }
        };
        if Actor::new(cx.clone(), id, inbox.clone(), log, is_closed).run().await.is_ok() {
            return;
        }
        // The log has changed under us, perhaps because another lobby owns the tournament now.
        cx.node.refresh().await;
    }
}

fn refuse_all(cx: &Context, inbox: &Inbox, failure: Failure) {
    for Received { from, request, .. } in inbox.take_requests() {
        cx.answer(from, request, Err(failure.clone()));
    }
}

/// The stored log is no longer the one that the actor has replayed.
struct Outdated;

struct Actor {
    cx: Rc<Context>,
    id: TournamentId,
    inbox: Rc<Inbox>,
    /// It is ahead of the store only within a step.
    log: ReplayedLog,
    clock: PairingClock,
    ranking: Ranking,
    supervisor: Supervisor,
    blocks: KnownBlocks,
    /// When each of these was last done.
    stored_at: Instant,
    confirmed_at: Instant,
    collected_at: Instant,
    paired_at: Instant,
    asked_at: Instant,
    /// Whether the task that closes the tournament has been started, and whether it has finished.
    is_closing: bool,
    is_closed: Rc<Cell<bool>>,
}

impl Actor {
    fn new(
        cx: Rc<Context>,
        id: TournamentId,
        inbox: Rc<Inbox>,
        log: ReplayedLog,
        is_closed: bool,
    ) -> Self {
        let now = Instant::now();
        inbox.has_results.set(true);
        Self {
            cx,
            id,
            inbox,
            clock: PairingClock::stopped_at(log.at),
            ranking: Ranking::default(),
            supervisor: Supervisor::new(log.state.open()),
            blocks: KnownBlocks::default(),
            log,
            stored_at: now,
            confirmed_at: now,
            collected_at: now - TICK,
            paired_at: now - TICK,
            asked_at: now,
            is_closing: is_closed,
            is_closed: Rc::new(Cell::new(is_closed)),
        }
    }

    async fn run(mut self) -> Result<(), Outdated> {
        while self.cx.owns(self.id) && !(self.is_closed.get() && self.asked_at.elapsed() >= LINGER)
        {
            self.step().await?;
            let next = self.next_step();
            sleep(STEP_PAUSE).await;
            let _ = timeout_at(next, self.inbox.wake.notified()).await;
        }
        Ok(())
    }

    async fn step(&mut self) -> Result<(), Outdated> {
        let requests = self.inbox.take_requests();
        let has_commands = requests.iter().any(|received| {
            !matches!(
                received.body,
                TournamentRequest::Read(_) | TournamentRequest::ReadOwnEntry(_)
            )
        });
        let collected = self.collect_results(has_commands).await;
        let match_ids = self.match_ids().await;
        let now = self.clock.read(&self.cx.node, match_ids.is_some());
        let (mut entry, known_pairings) = (Entry::new(now, self.cx.date()), self.log.matches.len());

        self.count_results(&mut entry, &collected);
        let decide =
            |received: &Received| commands::decide(&mut self.log, &mut entry, &received.body);
        let decisions: Vec<_> = requests.iter().map(decide).collect();
        self.start_or_expire(&mut entry);
        if let Some(match_ids) = &match_ids {
            self.pair(&mut entry, match_ids).await;
        }
        if self.log.state.is_complete(now) {
            self.log.record(&mut entry, Event::Ended, Subject::None);
        }

        let has_just_started = entry.events.contains(&Event::Started);
        if has_just_started {
            self.inbox.wake.notify_one();
        }
        let is_on_hold =
            self.log.state.phase() == Phase::Running && match_ids.is_none() && !has_just_started;
        self.note_events(&entry, known_pairings);
        // A result that we don't know the pairing of is deleted below, so our log must be the stored one.
        if !self.store(entry, has_commands || !collected.is_empty()).await? {
            return Ok(());
        }
        self.answer(requests.into_iter().zip(decisions), now, is_on_hold);
        self.launch_due(match_ids.is_some());
        results::remove(&self.cx.node, self.id, collected.into_iter().map(|(id, _)| id)).await;
        self.close_if_over();
        if !is_on_hold {
            self.inbox.due.set(self.supervisor.waiting_since().unwrap_or_else(|| self.next_step()));
        }
        Ok(())
    }

    /// A player who has just forfeited may ask to join again. Their result is counted first, or it would
    /// leave them out a moment later.
    async fn collect_results(&mut self, has_commands: bool) -> Vec<(MatchId, MatchReport)> {
        let (waited, is_playing) = (self.collected_at.elapsed(), !self.log.state.open().is_empty());
        let is_due = is_playing && (has_commands || waited >= SYNC_EVERY)
            || self.inbox.has_results.get() && waited >= TICK;
        if !is_due {
            return Vec::new();
        }
        self.collected_at = Instant::now();
        self.inbox.has_results.set(false);
        results::list(&self.cx.node, self.id).await.unwrap_or_default()
    }

    /// Returns `None` unless the tournament is running and its matches can be started and played. Nodes
    /// of the first release know no tournaments, so that includes there being none of them.
    async fn match_ids(&self) -> Option<MatchIds> {
        let node = &self.cx.node;
        if self.log.state.phase() != Phase::Running || node.is_down() || node.has_outdated_peers() {
            return None;
        }
        let ids = self.cx.starter.match_ids().await.ok()?;
        node.owner(ids.draw()?.as_str()).map(|_| ids)
    }

    fn count_results(&mut self, entry: &mut Entry, collected: &[(MatchId, MatchReport)]) {
        let mut reports = collected.to_vec();
        for (number, progress) in self.supervisor.take_findings(self.log.state.open()) {
            let report = match progress {
                Progress::Pending | Progress::Live => continue,
                Progress::Finished(report) => report,
                Progress::CalledOff { withdrawn, absent } => {
                    self.log.state.unplayed(withdrawn, absent)
                }
            };
            reports.push((self.log.matches[number.index()], report));
        }
        for (id, report) in reports {
            if let Some(number) = self.log.open_pairing(id) {
                self.log.record(entry, Event::Finished(number, report), Subject::None);
            }
        }
    }

    /// The date at which a waiting tournament starts by itself or, if it has no set time, is cancelled.
    fn waits_until(&self) -> u64 {
        let definition = &self.log.definition;
        definition.starts_at().unwrap_or(definition.created_at + WAITS_FOR_HOST.as_millis() as u64)
    }

    fn start_or_expire(&mut self, entry: &mut Entry) {
        if self.log.state.phase() == Phase::Waiting && entry.date >= self.waits_until() {
            let event = self.log.definition.starts_in.map_or(Event::Cancelled, |_| Event::Started);
            self.log.record(entry, event, Subject::None);
        }
    }

    async fn pair(&mut self, entry: &mut Entry, match_ids: &MatchIds) {
        if self.paired_at.elapsed() < TICK {
            return;
        }
        self.paired_at = Instant::now();
        let mut events = self.log.state.continuations(entry.at);
        if let Some(mut draw) = self.log.state.draw(entry.at) {
            draw.keep_apart(|entrant| self.blocks.of(entrant));
            let seed = self.cx.node.rng().random();
            let solve =
                move || metrics::TOURNAMENT_DRAWS.observe_closure_duration(|| draw.solve(seed));
            let mut drawn = off_thread(solve).await;
            // A Swiss must pair everybody by their scores, so it takes no notice of blocks.
            if matches!(self.log.definition.system, System::Arena { .. }) {
                drawn = self.blocks.remove_from(&self.cx.node, &self.log.players, drawn).await;
            }
            events.extend(drawn);
        }
        for event in events {
            // A round can't be paired in part, so a match node may get a match although it is full.
            let draw =
                || match_ids.draw().unwrap_or_else(|| MatchId::random(&mut *self.cx.node.rng()));
            let is_pairing = matches!(event, Event::Paired(_) | Event::Continued(_));
            self.log.record(
                entry,
                event,
                if is_pairing { Subject::Match(draw()) } else { Subject::None },
            );
        }
    }

    /// Tells the ranking and the supervisor what has changed.
    fn note_events(&mut self, entry: &Entry, known_pairings: usize) {
        self.ranking.is_stale |= !entry.events.is_empty();
        let state = &self.log.state;
        let mut urgent: Vec<_> =
            (known_pairings as u32..self.log.matches.len() as u32).map(PairingNumber).collect();
        for event in &entry.events {
            match *event {
                Event::Finished(number, _) => self.supervisor.close(number),
                Event::Removed(entrant) => urgent.extend(state.pairing_of(entrant)),
                Event::Cancelled => urgent.extend(state.open()),
                _ => {}
            }
        }
        urgent.retain(|number| state.open().contains(number));
        urgent.into_iter().for_each(|number| self.supervisor.hurry(number));
    }

    /// Appends the entry if it has anything to say. If not, it makes sure now and then that no other lobby
    /// has changed the log. Returns false if the store gave no answer to that, so that nothing is known.
    async fn store(&mut self, entry: Entry, must_confirm: bool) -> Result<bool, Outdated> {
        let (began, state) = (Instant::now(), &self.log.state);
        let is_time_due = state.countdown(entry.at).is_some_and(|left| {
            let while_idle = state.open().is_empty().then(|| left.duration() / IDLE_STORES);
            entry.at > self.log.at
                && self.stored_at.elapsed() >= SYNC_EVERY.max(while_idle.unwrap_or_default())
        });
        let is_current = if !entry.events.is_empty() || is_time_due {
            let tally = Tally::of(&entry);
            self.stored_at = began;
            let is_stored = storage::append(&self.cx, self.id, &mut self.log, entry).await;
            is_stored.then(|| tally.observe(self.id)).is_some()
        } else if let Some(head) = self.log.head.filter(|_| !self.is_closing)
            && (must_confirm || self.confirmed_at.elapsed() >= SYNC_EVERY)
        {
            match FencedLog::new(&self.cx.node, &log::name(self.id)).ends_with(head).await {
                Ok(is_current) => is_current,
                Err(_) => return Ok(false),
            }
        } else {
            return Ok(true);
        };
        self.confirmed_at = began;
        is_current.then_some(true).ok_or(Outdated)
    }

    fn answer(
        &mut self,
        requests: impl Iterator<Item = (Received, Result<(), Failure>)>,
        now: Millis,
        is_on_hold: bool,
    ) {
        self.ranking.refresh(&self.log);
        let (id, log, ranking, date) = (self.id, &self.log, &self.ranking, self.cx.date());
        let snapshot = Snapshot { id, log, ranking, now, date, is_on_hold };
        for (Received { from, request, body, .. }, decision) in requests {
            self.cx.answer(from, request, decision.map(|()| snapshot.answer(&body).into()));
            self.asked_at = Instant::now();
        }
        self.inbox.summary.replace((!log.state.is_over()).then(|| snapshot.summary()));
    }

    fn launch_due(&mut self, may_start: bool) {
        let ReplayedLog { definition, state, players, matches, .. } = &self.log;
        for number in self.supervisor.take_due() {
            let entrants = state.pairings()[number.index()].players;
            let is_unwanted = state.is_over()
                || entrants.0.iter().any(|&one| state.participation(one) == Participation::Removed);
            let launch = Launch {
                tournament: self.id,
                id: matches[number.index()],
                players: BySeat::from_fn(|seat| players[entrants[seat].index()].clone()),
                terms: definition.terms,
                is_public: !definition.private,
                host: definition.host.as_ref().map(|host| host.id),
                may_start,
                withdrawn: state.withdrawn(number),
                // A rated match is played out, or a host could undo a loss of their own.
                must_end: is_unwanted && !definition.terms.is_rated(),
            };
            let (cx, inbox, findings) =
                (self.cx.clone(), self.inbox.clone(), self.supervisor.findings.clone());
            self.cx.node.spawn(async move {
                let progress = launch.advance(&cx.starter).await;
                findings.borrow_mut().push((number, progress));
                inbox.wake.notify_one();
            });
        }
    }

    fn close_if_over(&mut self) {
        if self.is_closing || !self.log.state.is_over() || !self.log.state.open().is_empty() {
            return;
        }
        self.is_closing = true;
        let (cx, id, has_matches) = (self.cx.clone(), self.id, !self.log.matches.is_empty());
        let is_closed = self.is_closed.clone();
        self.cx.node.spawn(async move {
            while cx.owns(id) && storage::close(&cx, id, has_matches).await.is_err() {
                sleep(LONG_RETRY).await;
            }
            is_closed.set(true);
        });
    }

    fn next_step(&self) -> Instant {
        let state = &self.log.state;
        let is_busy = state.phase() == Phase::Running
            || !state.open().is_empty()
            || self.ranking.is_stale
            || self.inbox.has_results.get();
        let pause = match state.phase() {
            _ if is_busy => TICK.checked_sub(self.paired_at.elapsed()).unwrap_or(TICK),
            Phase::Waiting => {
                Duration::from_millis(self.waits_until().saturating_sub(self.cx.date()))
            }
            _ => IDLE_TICK,
        };
        let tick = Instant::now() + pause.min(IDLE_TICK);
        self.supervisor.next_due().map_or(tick, |due| due.min(tick))
    }
}
