use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Node, NodeId, Signal};
use picas_protocol::{Done, ErrorCode, Failure, Player, View};
use picas_records::Records;
use picas_runtime::http::HttpError;
use picas_schema::message::{LobbyCommand, RequestId, ToLobby, ToPresence};
use picas_schema::stats;
use picas_store::StoreError;
use rustc_hash::FxHashSet;

use crate::activity::Overview;
use crate::guest_writer::GuestWriter;
use crate::limits::Limits;
use crate::offer_list::OfferList;
use crate::post_game::PostGame;
use crate::query::PendingQueries;
use crate::recorder::Recorder;
use crate::seek::Seeks;
use crate::ttl_cache::TtlCache;
use crate::{Settings, metrics};

/// An older command has been sent again elsewhere, and its player may have changed their mind since.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// Commands at work at once. One more is dropped, and its sender tries again.
const MAX_LOBBY_COMMANDS: usize = 10_000;

/// How often a command starts again after losing a race, before its sender is left to repeat it.
const MAX_RACES: usize = 16;

/// The running lobby service.
#[derive(Clone)]
pub struct Lobby(pub(crate) Rc<Inner>);

pub(crate) struct Inner {
    pub node: Node,
    pub settings: Settings,
    pub limits: Limits,
    pub offer_list: OfferList,
    pub seeks: Seeks,
    pub queries: PendingQueries,
    pub overview: TtlCache<Overview>,
    pub post_game: PostGame,
    pub guest_writer: GuestWriter,
    pub recorder: Recorder,
    /// As of the last second. False if there is none.
    pub database_is_up: Cell<bool>,
    at_work: RefCell<FxHashSet<(NodeId, RequestId)>>,
}

/// Why an attempt at a command ended without an `ok`.
pub(crate) enum LobbyError {
    Refused(Failure),
    /// What it read changed before it could write.
    Raced,
    /// The outcome is unknown. The sender repeats the command.
    Store,
}

impl From<Failure> for LobbyError {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure)
    }
}

impl From<StoreError> for LobbyError {
    fn from(_: StoreError) -> Self {
        Self::Store
    }
}

impl From<picas_records::Error> for LobbyError {
    fn from(error: picas_records::Error) -> Self {
        if let picas_records::Error::Unusable(cause) = &error {
            tracing::error!(%cause, "the database refused a call");
        }
        Self::Refused(error.into())
    }
}

impl From<LobbyError> for HttpError {
    fn from(error: LobbyError) -> Self {
        match error {
            LobbyError::Refused(failure) => failure.into(),
            LobbyError::Raced | LobbyError::Store => Failure::unavailable().into(),
        }
    }
}

/// What a command's caller gets.
enum LobbyReply {
    Done(Done),
    View(Box<View>),
}

pub(crate) async fn retry_on_conflict<T>(
    attempt: impl AsyncFn() -> Result<T, LobbyError>,
) -> Result<T, LobbyError> {
    for _ in 1..MAX_RACES {
        match attempt().await {
            Err(LobbyError::Raced) => {}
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
            offer_list: OfferList::default(),
            seeks: Seeks::default(),
            queries: PendingQueries::default(),
            overview: TtlCache::default(),
            post_game: PostGame::default(),
            guest_writer: GuestWriter::default(),
            recorder: Recorder::default(),
            at_work: RefCell::default(),
        }));
        let handler = lobby.clone();
        node.start(move |signal| handler.handle(signal));
        node.spawn(lobby.clone().keep_expiring_offers());
        node.spawn(lobby.clone().keep_pairing());
        let poster = lobby.clone();
        node.spawn(stats::keep_publishing(node.clone(), move || poster.0.seeks.stats()));
        if let Some(records) = &lobby.0.settings.records {
            node.spawn(lobby.clone().keep_mirroring(records.clone()));
            node.spawn(lobby.clone().keep_recording(records.clone()));
            node.spawn(lobby.clone().keep_writing_guests(records.clone()));
        }
        lobby
    }

    pub(crate) fn records(&self) -> Result<&Records, Failure> {
        let message = "this server has no database, so it keeps no accounts, ratings or history";
        self.0.settings.records.as_ref().ok_or_else(|| Failure::new(ErrorCode::NoDatabase, message))
    }

    /// Takes no more commands, and finishes those that it has.
    pub async fn drain(&self) {
        self.0.node.drain().await;
        while !self.0.at_work.borrow().is_empty() || self.0.queries.is_waiting() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        self.0.node.leave().await;
    }

    fn handle(&self, signal: Signal<ToLobby>) {
        let Signal::Message { from, age, message } = signal else { return };
        match message {
            ToLobby::QueryAnswer { request, result } => self.0.queries.answer(request, result),
            ToLobby::Settled => self.0.recorder.has_news.notify_one(),
            ToLobby::LobbyCommand { .. }
                if age > STALE_AFTER || self.0.at_work.borrow().len() >= MAX_LOBBY_COMMANDS =>
            {
                metrics::SHED.with_label_values(&["errands"]).inc();
            }
            ToLobby::LobbyCommand { request, player, lobby_command } => {
                if self.0.at_work.borrow_mut().insert((from, request)) {
                    self.0.node.spawn(self.clone().serve(from, request, player, lobby_command));
                }
            }
        }
    }

    async fn serve(
        self,
        from: NodeId,
        request: RequestId,
        player: Player,
        lobby_command: LobbyCommand,
    ) {
        let served = |answer| ToPresence::LobbyResult { player: player.id, request, answer };
        let reply =
            match retry_on_conflict(async || self.attempt(&player, lobby_command).await).await {
                Ok(LobbyReply::Done(done)) => Some(served(Ok(done))),
                Ok(LobbyReply::View(view)) => {
                    Some(ToPresence::ArchivedView { player: player.id, request, view })
                }
                Err(LobbyError::Refused(failure)) => Some(served(Err(failure))),
                Err(LobbyError::Raced | LobbyError::Store) => None,
            };
        reply.iter().for_each(|reply| self.0.node.send(from, reply));
        self.0.at_work.borrow_mut().remove(&(from, request));
    }

    async fn attempt(
        &self,
        player: &Player,
        lobby_command: LobbyCommand,
    ) -> Result<LobbyReply, LobbyError> {
        let done = match lobby_command {
            LobbyCommand::ShowArchived { id } => {
                return Ok(LobbyReply::View(self.old_view(id, Some(player.id)).await?.into()));
            }
            LobbyCommand::Offer { terms, private } => self.offer(player, terms, private).await,
            LobbyCommand::Cancel { offer } => self.cancel(player.id, offer).await,
            LobbyCommand::Accept { offer } => self.accept(player, offer).await,
            LobbyCommand::Seek { terms } => self.seek(player, terms).await,
            LobbyCommand::Unseek => self.unseek(player.id).await,
            LobbyCommand::Practice { terms, level } => self.practice(player, terms, level).await,
            LobbyCommand::Decline { id } => self.decline(player.id, id).await,
            LobbyCommand::Rematch { id } => self.rematch(player, id).await,
        };
        done.map(LobbyReply::Done)
    }
}
