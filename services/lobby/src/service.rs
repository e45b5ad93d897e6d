use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::message::{Errand, RequestId, ToLobby, ToPresence};
use picas_cluster::store::StoreError;
use picas_cluster::{Node, NodeId, Signal, bulletin};
use picas_protocol::{Done, Failure, Player};
use picas_runtime::http::Refused;
use picas_runtime::limit::Networks;
use picas_runtime::token::Tokens;
use rustc_hash::FxHashSet;

use crate::activity::Overview;
use crate::aftermath::Aftermath;
use crate::board::Board;
use crate::fresh::Fresh;
use crate::limits::Limits;
use crate::metrics;
use crate::peek::Peeks;
use crate::seek::Seeks;

/// An older errand has been sent again elsewhere, and its player may have changed their mind since.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// Errands at work at once. One more is dropped, and its sender tries again.
const MAX_ERRANDS: usize = 10_000;

/// How often an errand starts again after losing a race, before its sender is left to repeat it.
const MAX_RACES: usize = 16;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The grace period of new matches.
    pub grace: Duration,
    /// Where the page opens its socket, if not on its own origin.
    pub socket_url: Option<String>,
    pub tokens: Tokens,
    pub networks: Networks,
}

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

impl From<Setback> for Refused {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Refused(failure) => failure.into(),
            Setback::Raced | Setback::Store => Failure::unavailable().into(),
        }
    }
}

impl Lobby {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        let (limits, board, seeks, peeks, overview, aftermath, at_work) = Default::default();
        let lobby = Self(Rc::new(Inner {
            node: node.clone(),
            settings,
            limits,
            board,
            seeks,
            peeks,
            overview,
            aftermath,
            at_work,
        }));
        let handler = lobby.clone();
        node.start(move |signal| handler.handle(signal));
        node.spawn(lobby.clone().keep_expiring_offers());
        node.spawn(lobby.clone().keep_pairing());
        let poster = lobby.clone();
        node.spawn(bulletin::keep_posting(node.clone(), move || poster.0.seeks.bulletin()));
        lobby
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
        for _ in 0..MAX_RACES {
            let answer = match self.attempt(&player, errand).await {
                Ok(done) => Ok(done),
                Err(Setback::Refused(failure)) => Err(failure),
                Err(Setback::Raced) => continue,
                Err(Setback::Store) => break,
            };
            self.0.node.send(from, &ToPresence::Served { player: player.id, request, answer });
            break;
        }
        self.0.at_work.borrow_mut().remove(&(from, request));
    }

    async fn attempt(&self, player: &Player, errand: Errand) -> Result<Done, Setback> {
        match errand {
            Errand::Offer { terms, private } => self.offer(player, terms, private).await,
            Errand::Cancel { offer } => self.cancel(player.id, offer).await,
            Errand::Accept { offer } => self.accept(player, offer).await,
            Errand::Seek { terms } => self.seek(player, terms).await,
            Errand::Unseek => self.unseek(player.id).await,
            Errand::Practice { terms, level } => self.practice(player, terms, level).await,
            Errand::Decline { id } => self.decline(player.id, id).await,
            Errand::Rematch { id } => self.rematch(player, id).await,
        }
    }
}
