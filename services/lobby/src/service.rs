use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::message::{Errand, RequestId, ToLobby, ToPresence};
use picas_cluster::store::StoreError;
use picas_cluster::{Node, NodeId, Signal, bulletin};
use picas_protocol::{Done, ErrorCode, Failure, Player, View};
use picas_records::Records;
use picas_runtime::http::Refused;
use rustc_hash::FxHashSet;

use crate::activity::Overview;
use crate::aftermath::Aftermath;
use crate::board::Board;
use crate::fresh::Fresh;
use crate::guestbook::Guestbook;
use crate::limits::Limits;
use crate::peek::Peeks;
use crate::recorder::Recorder;
use crate::seek::Seeks;
use crate::{Settings, metrics};

/// An older errand has been sent again elsewhere, and its player may have changed their mind since.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// Errands at work at once. One more is dropped, and its sender tries again.
const MAX_ERRANDS: usize = 10_000;

/// How often an errand starts again after losing a race, before its sender is left to repeat it.
const MAX_RACES: usize = 16;

/// The running lobby service.
#[derive(Clone)]
pub struct Lobby(pub(crate) Rc<Inner>);

pub(crate) struct Inner {
    pub node: Node,
    pub settings: Settings,
    pub limits: Limits,
    pub board: Board,
    pub seeks: Seeks,
    pub peeks: Peeks,
    pub overview: Fresh<Overview>,
    pub aftermath: Aftermath,
    pub guestbook: Guestbook,
    pub recorder: Recorder,
    /// As of the last second. False if there is none.
    pub database_is_up: Cell<bool>,
    at_work: RefCell<FxHashSet<(NodeId, RequestId)>>,
}

/// Why an attempt at an errand ended without an `ok`.
pub(crate) enum Setback {
    Refused(Failure),
    /// What it read changed before it could write.
    Raced,
    /// The outcome is unknown. The sender repeats the errand.
    Store,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure)
    }
}

impl From<StoreError> for Setback {
    fn from(_: StoreError) -> Self {
        Self::Store
    }
}

impl From<picas_records::Error> for Setback {
    fn from(error: picas_records::Error) -> Self {
        if let picas_records::Error::Unusable(cause) = &error {
            tracing::error!(%cause, "the database refused a call");
        }
        Self::Refused(error.into())
    }
}

impl From<Setback> for Refused {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Refused(failure) => failure.into(),
            Setback::Raced | Setback::Store => Failure::unavailable().into(),
        }
    }
}

/// What an errand's caller gets.
enum Fruit {
    Done(Done),
    View(Box<View>),
}

pub(crate) async fn despite_races<T>(
    attempt: impl AsyncFn() -> Result<T, Setback>,
) -> Result<T, Setback> {
    for _ in 1..MAX_RACES {
        match attempt().await {
            Err(Setback::Raced) => {}
            outcome => return outcome,
        }
    }
    attempt().await
}

impl Lobby {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        let lobby = Self(Rc::new(Inner {
            node: node.clone(),
            database_is_up: Cell::new(settings.records.is_some()),
            settings,
            limits: Limits::default(),
            board: Board::default(),
            seeks: Seeks::default(),
            peeks: Peeks::default(),
            overview: Fresh::default(),
            aftermath: Aftermath::default(),
            guestbook: Guestbook::default(),
            recorder: Recorder::default(),
            at_work: RefCell::default(),
        }));
        let handler = lobby.clone();
        node.start(move |signal| handler.handle(signal));
        node.spawn(lobby.clone().keep_expiring_offers());
        node.spawn(lobby.clone().keep_pairing());
        let poster = lobby.clone();
        node.spawn(bulletin::keep_posting(node.clone(), move || poster.0.seeks.bulletin()));
        if let Some(records) = &lobby.0.settings.records {
            node.spawn(lobby.clone().keep_mirroring(records.clone()));
            node.spawn(lobby.clone().keep_recording(records.clone()));
            node.spawn(lobby.clone().keep_guestbook(records.clone()));
        }
        lobby
    }

    pub(crate) fn records(&self) -> Result<&Records, Failure> {
        let message = "this server has no database, so it keeps no accounts, ratings or history";
        self.0.settings.records.as_ref().ok_or_else(|| Failure::new(ErrorCode::NoDatabase, message))
    }

    /// Takes no more errands, and finishes those that it has.
    pub async fn drain(&self) {
        self.0.node.drain().await;
        while !self.0.at_work.borrow().is_empty() || self.0.peeks.is_waiting() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        self.0.node.leave().await;
    }

    fn handle(&self, signal: Signal<ToLobby>) {
        let Signal::Message { from, age, message } = signal else { return };
        match message {
            ToLobby::Peeked { request, sight } => self.0.peeks.answer(request, sight),
            ToLobby::Settled => self.0.recorder.has_news.notify_one(),
            ToLobby::Errand { .. }
                if age > STALE_AFTER || self.0.at_work.borrow().len() >= MAX_ERRANDS =>
            {
                metrics::SHED.with_label_values(&["errands"]).inc();
            }
            ToLobby::Errand { request, player, errand } => {
                if self.0.at_work.borrow_mut().insert((from, request)) {
                    self.0.node.spawn(self.clone().serve(from, request, player, errand));
                }
            }
        }
    }

    async fn serve(self, from: NodeId, request: RequestId, player: Player, errand: Errand) {
        let served = |answer| ToPresence::Served { player: player.id, request, answer };
        let reply = match despite_races(async || self.attempt(&player, errand).await).await {
            Ok(Fruit::Done(done)) => Some(served(Ok(done))),
            Ok(Fruit::View(view)) => {
                Some(ToPresence::Recalled { player: player.id, request, view })
            }
            Err(Setback::Refused(failure)) => Some(served(Err(failure))),
            Err(Setback::Raced | Setback::Store) => None,
        };
        reply.iter().for_each(|reply| self.0.node.send(from, reply));
        self.0.at_work.borrow_mut().remove(&(from, request));
    }

    async fn attempt(&self, player: &Player, errand: Errand) -> Result<Fruit, Setback> {
        let done = match errand {
            Errand::Recall { id } => {
                return Ok(Fruit::View(self.old_view(id, Some(player.id)).await?.into()));
            }
            Errand::Offer { terms, private } => self.offer(player, terms, private).await,
            Errand::Cancel { offer } => self.cancel(player.id, offer).await,
            Errand::Accept { offer } => self.accept(player, offer).await,
            Errand::Seek { terms } => self.seek(player, terms).await,
            Errand::Unseek => self.unseek(player.id).await,
            Errand::Practice { terms, level } => self.practice(player, terms, level).await,
            Errand::Decline { id } => self.decline(player.id, id).await,
            Errand::Rematch { id } => self.rematch(player, id).await,
        };
        done.map(Fruit::Done)
    }
}
