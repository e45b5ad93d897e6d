//! Answers questions about ended matches by replaying their logs on another thread.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::review::{Review, Timeline};
use picas_protocol::{ErrorCode, Failure, MatchId, PlayerId, View};
use picas_rules::Seat;
use picas_schema::log::ReplayedLog;
use picas_schema::message::QueryResult;
use picas_schema::{revision, timeline};
use picas_store::StoredEntry;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::lookup::find_match;
use super::review::review;
use crate::database::Database;
use crate::error::LobbyError;
use crate::metrics;
use crate::results::archive;

/// How many logs are replayed at once. It is low, so that the lobby's main thread keeps a core.
const MAX_REPLAYS: usize = 2;

/// A request that would wait longer than this for a replay to start is refused.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// Recent reviews are cached, as both players and their spectators ask for the same one together.
const REVIEWS_KEPT: usize = 128;

const ENTRIES_PER_PAGE: u64 = 500;

/// Serves ended matches, from the store while it has their logs and from SQL afterwards.
pub struct PostGame {
    node: Node,
    database: Rc<Database>,
    replays: Arc<Semaphore>,
    reviews: RefCell<VecDeque<(MatchId, Rc<Review>)>>,
}

impl PostGame {
    pub fn new(node: Node, database: Rc<Database>) -> Self {
        let replays = Arc::new(Semaphore::new(MAX_REPLAYS));
        Self { node, database, replays, reviews: RefCell::default() }
    }

    pub async fn review(&self, id: MatchId) -> Result<Rc<Review>, LobbyError> {
        let reviews = &self.reviews;
        if let Some((_, review)) = reviews.borrow().iter().find(|(known, _)| *known == id) {
            return Ok(review.clone());
        }
        let review = Rc::new(self.analyse(id, review).await?);
        let mut reviews = reviews.borrow_mut();
        reviews.truncate(REVIEWS_KEPT - 1);
        reviews.push_front((id, review.clone()));
        Ok(review)
    }

    pub async fn timeline(&self, id: MatchId, from: u64) -> Result<Timeline, LobbyError> {
        let page = from..from.saturating_add(ENTRIES_PER_PAGE);
        self.analyse(id, move |log| {
            let (mut entries, mut count) = (Vec::new(), 0);
            let replayed = timeline::replay(log, |entry| {
                entries.extend(page.contains(&count).then_some(entry));
                count += 1;
            });
            replayed.ok()??;
            Some(Timeline { entries, next: (count > page.end).then_some(page.end) })
        })
        .await
    }

    /// The view of a match that its owner no longer holds in memory.
    pub async fn view(&self, id: MatchId, viewer: Option<PlayerId>) -> Result<View, LobbyError> {
        let replay = self.analyse(id, move |log| {
            let ReplayedLog { seating, state, at, .. } = ReplayedLog::replay(log).ok()??;
            let view = state.view(viewer.and_then(|player| seating.seat_of(player)), at);
            Some((seating, view))
        });
        let (mut seating, view) = replay.await?;
        revision::update_names(&self.node, &mut seating.players.0).await?;
        Ok(seating.show(id, &view))
    }

    pub async fn rows(
        &self,
        id: MatchId,
        seat: Seat,
        from: u64,
    ) -> Result<QueryResult, LobbyError> {
        self.analyse(id, move |log| {
            Some(QueryResult::rows(&ReplayedLog::replay(log).ok()??.state, seat, from))
        })
        .await
    }

    /// Waits until one more piece of long work may run on another thread. That thread must hold the permit.
    pub async fn turn(&self) -> Result<OwnedSemaphorePermit, LobbyError> {
        let permit =
            timeout(MAX_WAIT, self.replays.clone().acquire_owned()).await.ok().and_then(Result::ok);
        permit.ok_or_else(|| {
            metrics::SHED.with_label_values(&["reviews"]).inc();
            LobbyError::Unavailable
        })
    }

    /// Runs `work` on the log of an ended match. `work` returns `None` if it can't read the log.
    async fn analyse<T: Send + 'static>(
        &self,
        id: MatchId,
        work: impl FnOnce(&[StoredEntry]) -> Option<T> + Send + 'static,
    ) -> Result<T, LobbyError> {
        let node = &self.node;
        let (records, found) = (self.database.records().ok(), find_match(node, id).await);
        match (found, records) {
            // The store has dropped the log, but the database may have it.
            (Err(error), Some(_)) if error.has_code(ErrorCode::NoSuchMatch) => {}
            (found, _) => _ = found?.1.ok_or_else(Failure::match_live)?,
        }
        let permit = self.turn().await?;
        let mut log = node.store().read(node.shard_of(id.as_str()), id.as_str()).await?;
        if log.is_empty() {
            log = archive::unpack(records.ok_or_else(Failure::no_such_match)?, id).await?;
        }
        // The thread holds the permit, because it keeps running even if the client disconnects.
        let done = tokio::task::spawn_blocking(move || (work(&log), permit).0).await;
        done.ok().flatten().ok_or(LobbyError::Unavailable)
    }
}
