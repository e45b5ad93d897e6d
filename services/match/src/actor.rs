//! The actix actor of one match: one inbox, one timer, one store call in flight.

use std::rc::Rc;
use std::time::Duration;

use actix::fut::wrap_future;
use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, SpawnHandle};
use picas_cluster::{Node, NodeId, RETRY};
use picas_protocol::{MatchId, PlayerId};
use picas_rules::Millis;
use picas_schema::log::Seating;
use picas_schema::message::{MatchMessage, ToLobby, ToPresence};
use picas_store::{Change, Head, Key, LIVE, Slot, Write};
use tokio::time::{Instant, sleep};

use crate::counts::Counted;
use crate::load::{Loaded, load, locate};
use crate::referee::{Commit, Effect, Environment, Inbox, Recovery, Referee, Step};
use crate::service::Service;
use crate::settle::{Settlement, forget_start};
use crate::{metrics, observe};

/// How long the actor of an ended match stays, for repeats and rematch screens, before its log must be read again.
const LINGER: Duration = Duration::from_secs(5);

/// How long a log that can't be read is left before another try.
const UNREADABLE_PAUSE: Duration = Duration::from_secs(10);

#[expect(
    clippy::large_enum_variant,
    reason = "actix boxes each message, and most come from the bus"
)]
pub enum ActorMessage {
    /// `sent` is about when it was sent, on the node's clock.
    MatchMessage { from: NodeId, sent: Millis, payload: MatchMessage },
    /// A node has died, or an outage has ended.
    Recheck,
    /// Check that the store still ends where we do.
    Audit,
    /// The match's shard is no longer this node's.
    Retire,
}

impl actix::Message for ActorMessage {
    type Result = ();
}

pub struct MatchActor {
    service: Rc<Service>,
    id: MatchId,
    inbox: Inbox,
    /// `None` while the log is being read.
    referee: Option<Referee>,
    /// The last entry that is known to be stored.
    stored: Option<Head>,
    is_busy: bool,
    is_retiring: bool,
    is_auditing: bool,
    /// An audit had to wait for a commit or another audit, whose success may be old news.
    is_audit_due: bool,
    /// While the match is live.
    counted: Option<Counted>,
    /// The move number for which its bot was last asked to move.
    prompted: Option<u64>,
    /// The read of the directory that the referee waits for.
    lookup: Option<SpawnHandle>,
    timer: Option<(Instant, SpawnHandle)>,
    /// When an ended match's actor goes. Messages don't delay that, or it could outlive its log.
    leaves: Option<Instant>,
}

/// What an actor carries over when it reads its log again.
#[derive(Default)]
struct Memory {
    seating: Option<Seating>,
    witnessed: Vec<Head>,
}

impl Actor for MatchActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.load(Memory::default(), ctx);
    }
}

impl Handler<ActorMessage> for MatchActor {
    type Result = ();

    fn handle(&mut self, notice: ActorMessage, ctx: &mut Context<Self>) {
        match notice {
            ActorMessage::MatchMessage { from, sent, payload } => {
                // The sweep wakes a match for as long as its row is there.
                if matches!(payload, MatchMessage::Wake) && self.stored.is_some() {
                    drop(self.service.node.store().write(Slot::Lobby, forget_start(self.id)));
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
            stored: None,
            is_busy: false,
            is_retiring: false,
            is_auditing: false,
            is_audit_due: false,
            counted: None,
            prompted: None,
            lookup: None,
            timer: None,
            leaves: None,
        }
    }

    fn put(&mut self, from: NodeId, sent: Millis, payload: MatchMessage) {
        let now = self.service.clock.read(Instant::now());
        if self.inbox.put(from, sent, now, payload).is_err() {
            metrics::DROPPED.with_label_values(&["tray"]).inc();
        }
    }

    fn advance(&mut self, ctx: &mut Context<Self>) {
        let service = self.service.clone();
        while let Some(referee) = self.referee.as_mut().filter(|_| !self.is_busy) {
            let env = service.environment();
            if self.is_retiring {
                return match referee.hand_over(&env) {
                    Some(commit) => self.commit(*commit, true, ctx),
                    None => self.release_followers(ctx),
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
                    let leaves = *self.leaves.get_or_insert_with(|| Instant::now() + LINGER);
                    return if leaves > Instant::now() {
                        self.wake_at(leaves, ctx)
                    } else {
                        self.leave(ctx)
                    };
                }
            }
        }
    }

    /// A timer that is due sooner is left to fire, which is cheaper than moving it at each move.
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
        let (node, id, began) = (self.service.node.clone(), self.id, self.service.appends.begin());
        let append = async move {
            let shard = node.shard_of(id.as_str());
            loop {
                match node.store().append(shard, id.as_str(), after, entry.clone()).await {
                    Ok(is_stored) => return is_stored,
                    Err(_) => sleep(RETRY).await,
                }
            }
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
                drop(actor.service.node.store().write(Slot::Lobby, forget_start(id)));
            }
            if has_ended {
                actor.settle();
            }
            if is_last {
                return actor.release_followers(ctx);
            }
            if actor.is_audit_due {
                actor.audit(ctx);
            }
            actor.prompt_bot(ctx);
            actor.advance(ctx);
        }));
    }

    /// Whatever makes it a bot's move is stored first, a takeover too, so each commit is followed by this.
    fn prompt_bot(&mut self, ctx: &mut Context<Self>) {
        let now = self.service.clock.read(Instant::now());
        let Some(prompt) = self.referee.as_ref().and_then(|referee| referee.bot_prompt(now)) else {
            return;
        };
        let move_number = prompt.view.timing.move_numbers[prompt.seat];
        if self.prompted.replace(move_number) != Some(move_number) {
            let thought = self.service.bots.clone().think(self.service.node.clone(), prompt);
            ctx.spawn(wrap_future(Box::pin(thought)).map(|command, actor: &mut Self, ctx| {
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

    fn audit(&mut self, ctx: &mut Context<Self>) {
        self.is_audit_due = self.is_busy || self.is_auditing;
        let Some(head) = self.stored.filter(|_| self.counted.is_some() && !self.is_audit_due)
        else {
            return;
        };
        self.is_auditing = true;
        let (service, id) = (self.service.clone(), self.id);
        let ends = Box::pin(async move {
            let _turn = service.audits.acquire().await;
            service.node.store().ends(service.node.shard_of(id.as_str()), id.as_str()).await
        });
        ctx.spawn(wrap_future(ends).map(move |ends, actor: &mut Self, ctx| {
            actor.is_auditing = false;
            // A commit that began after the audit tells the same.
            let is_current = !actor.is_busy && actor.stored == Some(head);
            match ends.map(|ends| ends.is_some_and(|(_, last)| last.id == head.id)) {
                Ok(false) if is_current => actor.reload(None, ctx),
                Err(_) if is_current => _ = ctx.run_later(RETRY, Self::audit),
                _ if actor.is_audit_due => actor.audit(ctx),
                _ => {}
            }
        }));
    }

    /// Our history is not the store's. Another node may own the match by now, so that is checked first.
    fn reload(&mut self, witnessed: Option<Head>, ctx: &mut Context<Self>) {
        if self.is_retiring {
            return self.release_followers(ctx);
        }
        let Some(referee) = self.referee.take() else { return };
        if let Some(lookup) = self.lookup.take() {
            ctx.cancel_future(lookup);
        }
        for &follower in referee.followers() {
            self.service.node.send(follower, &ToPresence::Unsubscribed { id: self.id });
        }
        let stored = self.stored.take();
        let memory = Memory {
            witnessed: stored.into_iter().chain(witnessed).collect(),
            seating: stored.map(|_| referee.history.seating),
        };
        self.is_busy = true;
        let node = self.service.node.clone();
        ctx.spawn(wrap_future(async move { node.refresh().await }).map(
            |(), actor: &mut Self, ctx| {
                if actor.service.owns(actor.id) { actor.load(memory, ctx) } else { ctx.stop() }
            },
        ));
    }

    fn load(&mut self, memory: Memory, ctx: &mut Context<Self>) {
        self.is_busy = true;
        let loading = Box::pin(load(self.service.clone(), self.id, memory.seating.clone()));
        ctx.spawn(wrap_future(loading).map(move |loaded, actor: &mut Self, ctx| {
            let (history, recovery, needs_settling) = match loaded {
                Loaded::Live { history, recovery } => (history, recovery, false),
                Loaded::Ended { history, is_settled } => (history, Recovery::default(), !is_settled),
                Loaded::Unknown => return actor.deny(ctx),
                Loaded::Unreadable => {
                    tracing::error!(r#match = %actor.id, node = %actor.service.node.id(), "the match's log can't be read, and is left as it is");
                    ctx.run_later(UNREADABLE_PAUSE, |_, ctx| ctx.stop());
                    return;
                }
            };
            actor.stored = history.head();
            let recovery = Recovery { witnessed: memory.witnessed, ..recovery };
            let (env, owner) = (actor.service.environment(), actor.service.node.id());
            let referee = Referee::new(&env, owner, actor.id, history, recovery);
            actor.count_live((!referee.has_ended()).then_some(&referee.history.seating));
            actor.prompted = None;
            metrics::TAKEOVERS.inc_by((!referee.has_ended() && actor.stored.is_some()).into());
            (actor.referee, actor.is_busy) = (Some(referee), false);
            if needs_settling {
                actor.settle();
            }
            actor.advance(ctx);
        }));
    }

    /// There is no such match.
    fn deny(&mut self, ctx: &mut Context<Self>) {
        let (node, id) = (&self.service.node, self.id);
        let Inbox { commands, reports, queries, .. } = &self.inbox;
        for to in commands.iter().map(|it| it.from).chain(reports.iter().map(|it| it.from)) {
            node.send(to, &ToPresence::Unknown { id });
        }
        for query in queries {
            node.send(query.from, &ToLobby::QueryAnswer { request: query.body.0, result: None });
        }
        // With no message it was the index that woke us, and its log has been evicted or deleted.
        if commands.is_empty() && reports.is_empty() && queries.is_empty() {
            let key = Key::row(LIVE, id);
            let write = Write { guards: Vec::new(), changes: vec![Change::Delete(key)] };
            drop(node.store().write(Slot::Shard(node.shard_of(id.as_str())), write));
        }
        ctx.stop();
    }

    /// Stops once the mailbox is empty, so that nobody has to ask again.
    fn leave(&mut self, ctx: &mut Context<Self>) {
        ctx.run_later(Duration::ZERO, |_, ctx| ctx.stop());
    }

    fn release_followers(&mut self, ctx: &mut Context<Self>) {
        for &follower in
            self.referee.take().iter().filter(|it| !it.has_ended()).flat_map(Referee::followers)
        {
            self.service.node.send(follower, &ToPresence::Unsubscribed { id: self.id });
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
                referee.followers().iter().for_each(|&to| node.send(to, &update))
            }
            Effect::Send(to, message) => node.send(to, &message),
            Effect::Answer(to, message) => node.send(to, &message),
        }
    }
}
