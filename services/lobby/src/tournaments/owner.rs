//! Runs an actor for each open tournament that this lobby owns, and for each closed one that is being
//! asked about.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use picas_cluster::{HEARTBEAT_INTERVAL, NodeId};
use picas_protocol::TournamentId;
use picas_protocol::tournament::{Phase, Tournament};
use picas_runtime::limit;
use picas_schema::message::{RequestId, ToLobby};
use picas_schema::stats;
use picas_schema::tournament::request::TournamentRequest;
use picas_schema::tournament::{self, index};
use tokio::time::{Instant, sleep};

use super::actor;
use super::context::{Answer, Context};
use super::inbox::{Inbox, Received};
use crate::metrics;

/// With this many in memory, a lobby creates no tournament and loads no closed one. It still takes over
/// those of a lobby that stops.
const MAX_TOURNAMENTS: usize = 20_000;

/// The index is read again after this long, and a little longer for each of its rows, in case the
/// message about a new tournament was lost.
const SCAN_EVERY: Duration = Duration::from_secs(1);
const SCAN_PAUSE_PER_ROW: Duration = Duration::from_millis(2);

pub struct Owner {
    pub cx: Rc<Context>,
    actors: RefCell<BTreeMap<TournamentId, Rc<Inbox>>>,
    scan_due: Cell<Instant>,
}

impl Owner {
    pub fn new(cx: Context) -> Self {
        Self { cx: Rc::new(cx), actors: RefCell::default(), scan_due: Cell::new(Instant::now()) }
    }

    pub fn has_room(&self) -> bool {
        let has_room = self.actors.borrow().len() < MAX_TOURNAMENTS;
        if !has_room {
            limit::count_hit("tournaments_per_node");
        }
        has_room
    }

    /// Passes a request to its tournament's actor. It is dropped if the tournament is another lobby's, and
    /// its sender then repeats it. `age` is how long it took to arrive.
    pub fn deliver(
        self: &Rc<Self>,
        id: TournamentId,
        from: NodeId,
        age: Duration,
        request: RequestId,
        body: TournamentRequest,
    ) {
        if self.cx.owns(id) && (self.actors.borrow().contains_key(&id) || self.has_room()) {
            self.inbox(id).put(Received { from, request, sent: Instant::now() - age, body });
        }
    }

    pub fn pass_on_answer(&self, request: RequestId, answer: Answer) {
        self.cx.pending.answer(request, answer);
    }

    /// Tells the actor of one of our tournaments that the store has something new for it.
    pub fn wake(self: &Rc<Self>, id: TournamentId) {
        if self.cx.owns(id) {
            let inbox = self.inbox(id);
            inbox.has_results.set(true);
            inbox.wake.notify_one();
        }
    }

    /// Tells the owner of a new tournament about it.
    pub fn announce(self: &Rc<Self>, id: TournamentId) {
        match tournament::owner(&self.cx.node, id) {
            Some(owner) if owner != self.cx.node.id() => {
                self.cx.node.send(owner, &ToLobby::WakeTournament { id })
            }
            _ => self.wake(id),
        }
    }

    /// Has every actor check that it is still in step with the store, and looks for tournaments that have
    /// become ours.
    pub fn recheck(&self) {
        self.actors.borrow().values().for_each(|inbox| inbox.wake.notify_one());
        self.scan_due.set(Instant::now());
    }

    /// This lobby's part of the public list. The countdowns are left out, so that it seldom changes.
    pub fn listed(&self) -> Vec<Tournament> {
        let actors = self.actors.borrow();
        let public = |inbox: &Rc<Inbox>| {
            let summary = inbox.summary.borrow().as_ref().filter(|one| !one.private)?.clone();
            Some(Tournament { countdown_ms: None, matches_end_in_ms: None, ..summary })
        };
        let mut listed = actors.values().filter_map(public).collect();
        stats::keep_foremost(&mut listed);
        listed
    }

    pub async fn keep_scanning(self: Rc<Self>) {
        let (node, mut lobbies) = (&self.cx.node, Vec::new());
        loop {
            if std::mem::replace(&mut lobbies, node.current_lobbies()) != lobbies {
                self.recheck();
            }
            if Instant::now() >= self.scan_due.get() {
                self.update_metrics();
                self.scan_due.set(Instant::now() + SCAN_EVERY);
                let open = index::list(node).await.unwrap_or_default();
                self.scan_due.update(|due| due + SCAN_PAUSE_PER_ROW * open.len() as u32);
                open.into_iter().filter(|&id| self.cx.owns(id)).for_each(|id| _ = self.inbox(id));
            }
            sleep(HEARTBEAT_INTERVAL).await;
        }
    }

    fn update_metrics(&self) {
        let (mut waiting, mut running, mut players, mut stall) = (0, 0, 0, Duration::ZERO);
        for inbox in self.actors.borrow().values() {
            stall = stall.max(inbox.due.get().elapsed());
            if let Some(summary) = &*inbox.summary.borrow() {
                *(if summary.phase == Phase::Waiting { &mut waiting } else { &mut running }) += 1;
                players += summary.players as i64;
            }
        }
        metrics::TOURNAMENTS.with_label_values(&["waiting"]).set(waiting);
        metrics::TOURNAMENTS.with_label_values(&["running"]).set(running);
        metrics::TOURNAMENT_PLAYERS.set(players);
        metrics::TOURNAMENT_STALL.set(stall.as_secs_f64());
    }

    /// The inbox of a tournament's actor, which is started if there is none.
    fn inbox(self: &Rc<Self>, id: TournamentId) -> Rc<Inbox> {
        let mut actors = self.actors.borrow_mut();
        let start = || {
            let inbox = Rc::new(Inbox::new());
            self.cx.node.spawn(self.clone().supervise(id, inbox.clone()));
            inbox
        };
        actors.entry(id).or_insert_with(start).clone()
    }

    /// After a panic the same inbox is kept, so that a tournament which keeps failing shows as stalled.
    async fn supervise(self: Rc<Self>, id: TournamentId, inbox: Rc<Inbox>) {
        let run =
            || AssertUnwindSafe(actor::run(self.cx.clone(), id, inbox.clone())).catch_unwind();
        while run().await.is_err() {
            tracing::error!(tournament = %id, "the tournament's actor panicked, and is reloaded from its log");
            sleep(SCAN_EVERY).await;
        }
        self.actors.borrow_mut().remove(&id);
    }
}
