//! The actix actor that runs one match. The [`Referee`] makes the decisions, and the actor does the
//! I/O for it: it loads and appends to the log, sends messages and sets the timer. Only one append
//! is in flight at a time.

use std::rc::{Rc, Weak};
use std::time::Duration;

use actix::fut::wrap_future;
use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, SpawnHandle};
use picas_cluster::{FencedLog, Node, NodeId, RETRY};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::Millis;
use picas_schema::log::Seating;
use picas_schema::message::{MatchMessage, ToLobby, ToPresence};
use picas_schema::starting;
use picas_store::{Change, Head, Key, LIVE, Slot, Write};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::counts::CountedMatch;
use crate::load::{Loaded, load, locate};
use crate::referee::{Commit, Effect, Environment, Inbox, Recovery, Referee, Step};
use crate::service::Service;
use crate::settle::Settlement;
use crate::{metrics, observe};

/// How long an actor stays after its match has ended, so that it can answer repeated commands and
/// rematch screens without reading the log again. It also bounds how long the name of a player who
/// then deletes their data is still shown, since the next actor reads the names afresh.
const LINGER: Duration = Duration::from_secs(2);

/// How long to wait before trying again to read an unreadable log.
const UNREADABLE_PAUSE: Duration = Duration::from_secs(10);

/// What the [`Service`] sends to a match's actor.
#[expect(
    clippy::large_enum_variant,
    reason = "actix boxes each message, and most come from the bus"
)]
pub enum ActorMessage {
    /// A message from the bus. `sent` estimates when it was sent, on this node's clock.
    MatchMessage { from: NodeId, sent: Millis, payload: MatchMessage },
    /// A presence node has died or an outage has ended, so the referee may have something to
    /// decide.
    Recheck,
    /// Asks the actor to check that the stored log still ends with the last entry that it knows of.
    Audit,
    /// This node no longer owns the match's shard, so the actor must hand the match over and stop.
    Retire,
}

impl actix::Message for ActorMessage {
    type Result = ();
}

/// The actor of one match. It starts by loading the log, and stops when the match has ended or
/// moved to another node.
pub struct MatchActor {
    service: Rc<Service>,
    id: MatchId,
    inbox: Inbox,
    /// `None` while the log is being read.
    referee: Option<Referee>,
    /// Tells the load that is under way, if any, that a player waits for it.
    is_awaited: Weak<Notify>,
    /// The last entry that is known to be stored.
    stored: Option<Head>,
    /// The log is being loaded or appended to, and the referee must not step until that is done.
    is_busy: bool,
    is_retiring: bool,
    is_auditing: bool,
    /// An audit was requested during a commit or another audit. That call may have reached the
    /// store before the fault that prompted the request, so we audit again afterwards.
    is_audit_due: bool,
    /// The match's entry in the node's statistics. It is set only while the match is live.
    counted: Option<CountedMatch>,
    /// The move number for which its bot was last asked to move.
    bot_move_number: Option<u64>,
    /// The pending read of the directory, which lists the presence nodes that each player is
    /// connected to.
    lookup: Option<SpawnHandle>,
    timer: Option<(Instant, SpawnHandle)>,
    /// When the actor of an ended match stops. New messages don't postpone this, or the actor could
    /// outlive its log.
    stops_at: Option<Instant>,
}

/// What an actor remembers when it reloads its log, so that it can detect lost entries and abort
/// the match.
#[derive(Default)]
struct KnownState {
    seating: Option<Seating>,
    known_heads: Vec<Head>,
}

impl Actor for MatchActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.load(KnownState::default(), ctx);
    }
}

impl Handler<ActorMessage> for MatchActor {
    type Result = ();

    fn handle(&mut self, message: ActorMessage, ctx: &mut Context<Self>) {
        match message {
            ActorMessage::MatchMessage { from, sent, payload } => {
                // The periodic sweep sends `Wake` for as long as the match is listed as starting.
                // Its log exists by now, so we remove it from that list.
                if matches!(payload, MatchMessage::Wake) && self.stored.is_some() {
                    drop(self.service.node.store().write(Slot::Lobby, starting::remove(self.id)));
                }
                if let (MatchMessage::PlayerCommand(_), Some(load)) =
                    (&payload, self.is_awaited.upgrade())
                {
                    load.notify_one();
                }
                self.put(from, sent, payload);
            }
            ActorMessage::Recheck => {}
            ActorMessage::Audit => self.audit(ctx),
            ActorMessage::Retire if self.referee.is_none() => return ctx.stop(),
            ActorMessage::Retire => self.is_retiring = true,
        }
        self.advance(ctx);
    }
}

impl Drop for MatchActor {
    fn drop(&mut self) {
        self.count_live(None);
    }
}

impl MatchActor {
    pub fn new(service: Rc<Service>, id: MatchId) -> Self {
        Self {
            service,
            id,
            inbox: Inbox::default(),
            referee: None,
            is_awaited: Weak::new(),
            stored: None,
            is_busy: false,
            is_retiring: false,
            is_auditing: false,
            is_audit_due: false,
            counted: None,
            bot_move_number: None,
            lookup: None,
            timer: None,
            stops_at: None,
        }
    }

    fn log(&self) -> FencedLog {
        FencedLog::new(&self.service.node, self.id.as_str())
    }

    fn put(&mut self, from: NodeId, sent: Millis, payload: MatchMessage) {
        let now = self.service.clock.read(Instant::now());
        if self.inbox.put(from, sent, now, payload).is_err() {
            metrics::DROPPED.with_label_values(&["tray"]).inc();
        }
    }

    /// Steps the referee and carries out its decisions, until there is something to wait for.
    fn advance(&mut self, ctx: &mut Context<Self>) {
        self.apply_new_names();
        let service = self.service.clone();
        while let Some(referee) = self.referee.as_mut().filter(|_| !self.is_busy) {
            let env = service.environment();
            if self.is_retiring {
                return match referee.hand_over(&env) {
                    Some(commit) => self.commit(*commit, true, ctx),
                    None => self.unsubscribe_and_stop(ctx),
                };
            }
            let step = referee.step(&env, &mut self.inbox);
            send_effects(&service.node, referee);
            match step {
                Step::Commit(commit) => self.commit(*commit, false, ctx),
                Step::Reload(head) => self.reload(Some(head), ctx),
                Step::LookUp(players) => self.look_up(players, ctx),
                Step::Wait(Some(until)) if until <= env.now() => {}
                Step::Wait(Some(until)) => return self.wake_at(service.clock.instant(until), ctx),
                Step::Wait(None) if !referee.has_ended() => return,
                Step::Wait(None) => {
                    let stops_at = *self.stops_at.get_or_insert_with(|| Instant::now() + LINGER);
                    return if stops_at > Instant::now() {
                        self.wake_at(stops_at, ctx)
                    } else {
                        self.stop_when_idle(ctx)
                    };
                }
            }
        }
    }

    /// Changes the names in this actor's views. The log keeps those that the match began with.
    fn apply_new_names(&mut self) {
        let Some(referee) = self.referee.as_mut().filter(|_| !self.inbox.renamed.is_empty()) else {
            return;
        };
        let seating = &mut referee.history.seating;
        for player in self.inbox.renamed.drain(..) {
            if let Some(seat) = seating.seat_of(player.id) {
                seating.players[seat] = player;
            }
        }
        let live = self.counted.is_some().then(|| seating.clone());
        self.count_live(live.as_ref());
    }

    /// Makes sure that the actor wakes by `instant`. A timer that is due sooner is kept, since
    /// waking early is cheaper than resetting the timer at every move.
    fn wake_at(&mut self, instant: Instant, ctx: &mut Context<Self>) {
        if self.timer.is_some_and(|(due, _)| due <= instant) {
            return;
        }
        let handle = ctx.run_later(instant - Instant::now(), |actor, ctx| {
            actor.timer = None;
            actor.advance(ctx);
        });
        if let Some((_, replaced)) = self.timer.replace((instant, handle)) {
            ctx.cancel_future(replaced);
        }
    }

    fn look_up(&mut self, players: Vec<PlayerId>, ctx: &mut Context<Self>) {
        let listed = Box::pin(locate(self.service.node.clone(), players));
        self.lookup = Some(ctx.spawn(wrap_future(listed).map(|listed, actor: &mut Self, ctx| {
            (actor.inbox.listed, actor.lookup) = (Some(listed), None);
            actor.advance(ctx);
        })));
    }

    fn commit(
        &mut self,
        Commit { after, entry, outcome }: Commit,
        is_last: bool,
        ctx: &mut Context<Self>,
    ) {
        self.is_busy = true;
        let (id, began) = (self.id, self.service.appends.begin());
        let (log, span) = (self.log(), observe::appending(&outcome));
        let append = async move {
            let _span = span;
            log.append(after, entry).await
        };
        ctx.spawn(wrap_future(append).map(move |is_stored, actor: &mut Self, ctx| {
            actor.is_busy = false;
            let Some(referee) = actor.referee.as_mut().filter(|_| is_stored) else {
                metrics::FENCED.inc();
                return actor.reload(None, ctx);
            };
            metrics::COMMIT.observe(began.elapsed().as_secs_f64());
            let Service { node, appends, .. } = &*actor.service;
            appends.finish(began);
            observe::stored(node.id(), id, referee, &outcome);
            referee.publish(&actor.service.environment(), outcome);
            send_effects(node, referee);
            actor.stored = referee.history.head();
            let has_ended = referee.has_ended();
            if after.is_none() {
                metrics::STARTED.inc();
                let [player_0, player_1] = referee.history.seating.player_ids().0;
                tracing::info!(r#match = %id, %player_0, %player_1, node = %actor.service.node.id(), "match started");
                drop(actor.service.node.store().write(Slot::Lobby, starting::remove(id)));
            }
            if has_ended {
                actor.settle();
            }
            if is_last {
                return actor.unsubscribe_and_stop(ctx);
            }
            if actor.is_audit_due {
                actor.audit(ctx);
            }
            actor.start_bot_move(ctx);
            actor.advance(ctx);
        }));
    }

    /// Starts the bot's move, if it is the bot's turn. Anything that gives a bot its turn, a
    /// takeover included, is stored first, so it is enough to call this after each commit.
    fn start_bot_move(&mut self, ctx: &mut Context<Self>) {
        let now = self.service.clock.read(Instant::now());
        let Some(turn) = self.referee.as_ref().and_then(|referee| referee.bot_turn(now)) else {
            return;
        };
        let move_number = turn.view.timing.move_numbers[turn.seat];
        if self.bot_move_number.replace(move_number) != Some(move_number) {
            let bot_move = self.service.bots.clone().make_move(self.service.node.clone(), turn);
            ctx.spawn(wrap_future(Box::pin(bot_move)).map(|command, actor: &mut Self, ctx| {
                let now = actor.service.clock.read(Instant::now());
                actor.put(actor.service.node.id(), now, MatchMessage::PlayerCommand(command));
                actor.advance(ctx);
            }));
        }
    }

    fn settle(&mut self) {
        self.count_live(None);
        if let Some(referee) = &self.referee {
            let Service { node, settings, .. } = &*self.service;
            node.spawn(
                Settlement::new(self.id, &referee.history, settings.retention).run(node.clone()),
            );
        }
    }

    /// Checks that the stored log ends with our last entry, and reloads the match if it does not.
    fn audit(&mut self, ctx: &mut Context<Self>) {
        self.is_audit_due = self.is_busy || self.is_auditing;
        let Some(head) = self.stored.filter(|_| self.counted.is_some() && !self.is_audit_due)
        else {
            return;
        };
        self.is_auditing = true;
        let (service, log) = (self.service.clone(), self.log());
        let check = Box::pin(async move {
            let _turn = service.audits.acquire().await;
            log.ends_with(head).await
        });
        ctx.spawn(wrap_future(check).map(move |ends_with_ours, actor: &mut Self, ctx| {
            actor.is_auditing = false;
            // If a commit has begun since, we can ignore the result: the store refuses that append
            // if its log differs from ours.
            let is_current = !actor.is_busy && actor.stored == Some(head);
            match ends_with_ours {
                Ok(false) if is_current => actor.reload(None, ctx),
                Err(_) if is_current => _ = ctx.run_later(RETRY, Self::audit),
                _ if actor.is_audit_due => actor.audit(ctx),
                _ => {}
            }
        }));
    }

    /// Reads the log again, because the stored one differs from ours. The cause may be that another
    /// node now owns the match, so we refresh the membership first.
    fn reload(&mut self, missing: Option<Head>, ctx: &mut Context<Self>) {
        if self.is_retiring {
            return self.unsubscribe_and_stop(ctx);
        }
        let Some(referee) = self.referee.take() else { return };
        if let Some(lookup) = self.lookup.take() {
            ctx.cancel_future(lookup);
        }
        for &subscriber in referee.subscribers() {
            self.service.node.send(subscriber, &ToPresence::Unsubscribed { id: self.id });
        }
        let stored = self.stored.take();
        let known = KnownState {
            known_heads: stored.into_iter().chain(missing).collect(),
            seating: stored.map(|_| referee.history.seating),
        };
        self.is_busy = true;
        let node = self.service.node.clone();
        ctx.spawn(wrap_future(async move { node.refresh().await }).map(
            |(), actor: &mut Self, ctx| {
                if actor.service.owns(actor.id) { actor.load(known, ctx) } else { ctx.stop() }
            },
        ));
    }

    fn load(&mut self, known: KnownState, ctx: &mut Context<Self>) {
        self.is_busy = true;
        let is_awaited = Rc::default();
        self.is_awaited = Rc::downgrade(&is_awaited);
        let loading =
            Box::pin(load(self.service.clone(), self.id, known.seating.clone(), is_awaited));
        ctx.spawn(wrap_future(loading).map(move |loaded, actor: &mut Self, ctx| {
            let (history, recovery, needs_settling) = match loaded {
                Loaded::Live { history, recovery } => (history, recovery, false),
                Loaded::Ended { history, is_settled } => (history, Recovery::default(), !is_settled),
                Loaded::Unknown => return actor.answer_no_such_match(ctx),
                Loaded::Unreadable => {
                    tracing::error!(r#match = %actor.id, node = %actor.service.node.id(), "the match's log can't be read, and is left as it is");
                    ctx.run_later(UNREADABLE_PAUSE, |_, ctx| ctx.stop());
                    return;
                }
            };
            actor.stored = history.head();
            let recovery = Recovery { known_heads: known.known_heads, ..recovery };
            let (env, owner) = (actor.service.environment(), actor.service.node.id());
            let referee = Referee::new(&env, owner, actor.id, history, recovery);
            actor.count_live((!referee.has_ended()).then_some(&referee.history.seating));
            actor.bot_move_number = None;
            metrics::TAKEOVERS.inc_by((!referee.has_ended() && actor.stored.is_some()).into());
            (actor.referee, actor.is_busy) = (Some(referee), false);
            if needs_settling {
                actor.settle();
            }
            actor.advance(ctx);
        }));
    }

    /// Tells everyone who is waiting that there is no such match, and stops the actor.
    fn answer_no_such_match(&mut self, ctx: &mut Context<Self>) {
        let (node, id) = (&self.service.node, self.id);
        let Inbox { commands, reports, queries, .. } = &self.inbox;
        for to in commands
            .iter()
            .map(|received| received.from)
            .chain(reports.iter().map(|received| received.from))
        {
            node.send(to, &ToPresence::Unknown { id });
        }
        for query in queries {
            node.send(query.from, &ToLobby::QueryAnswer { request: query.body.0, result: None });
        }
        // If nobody asked for the match, the actor was started from the shard's index of live
        // matches. The log has been evicted or deleted, so we remove the stale row from the index.
        if commands.is_empty() && reports.is_empty() && queries.is_empty() {
            let key = Key::row(LIVE, id);
            let write = Write { guards: Vec::new(), changes: vec![Change::Delete(key)] };
            drop(node.store().write(Slot::Shard(node.shard_of(id.as_str())), write));
        }
        ctx.stop();
    }

    /// Stops the actor after it has handled the messages in its mailbox, so that their senders need
    /// not repeat them.
    fn stop_when_idle(&mut self, ctx: &mut Context<Self>) {
        ctx.run_later(Duration::ZERO, |_, ctx| ctx.stop());
    }

    fn unsubscribe_and_stop(&mut self, ctx: &mut Context<Self>) {
        for &subscriber in self
            .referee
            .take()
            .iter()
            .filter(|referee| !referee.has_ended())
            .flat_map(Referee::subscribers)
        {
            self.service.node.send(subscriber, &ToPresence::Unsubscribed { id: self.id });
        }
        ctx.stop();
    }

    fn count_live(&mut self, seating: Option<&Seating>) {
        let mut counts = self.service.counts.borrow_mut();
        self.counted.take().into_iter().for_each(|counted| counts.remove(counted));
        self.counted = seating.map(|seating| counts.add(self.id, seating));
    }
}

fn send_effects(node: &Node, referee: &mut Referee) {
    for effect in std::mem::take(&mut referee.effects) {
        match effect {
            Effect::Broadcast(update) => {
                referee.subscribers().iter().for_each(|&to| node.send(to, &update))
            }
            Effect::Send(to, message) => node.send(to, &message),
            Effect::Answer(to, message) => node.send(to, &message),
        }
    }
}
