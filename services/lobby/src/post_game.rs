//! What is asked of an ended match, worked out from its log on another thread.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use picas_protocol::review::{Better, Board, Fact, Review, Timeline, Verdict};
use picas_protocol::{ErrorCode, Failure, MatchId, PlayerId, View};
use picas_rules::{ROWS_IN_VIEW, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::message::QueryResult;
use picas_schema::timeline;
use picas_store::Stored;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::service::LobbyError;
use crate::{Lobby, archive, metrics};

/// Logs that are held and worked on at once. The lobby's own thread keeps its core.
const AT_ONCE: usize = 2;

/// A caller who would wait longer for their turn is refused.
const TURN_WITHIN: Duration = Duration::from_secs(5);

/// Both players and their spectators ask for the same review within moments.
const REVIEWS_KEPT: usize = 128;

const ENTRIES_PER_PAGE: u64 = 500;

pub struct PostGame {
    turns: Arc<Semaphore>,
    reviews: RefCell<VecDeque<(MatchId, Rc<Review>)>>,
}

impl Default for PostGame {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(AT_ONCE)), reviews: RefCell::default() }
    }
}

impl Lobby {
    pub(crate) async fn review(&self, id: MatchId) -> Result<Rc<Review>, LobbyError> {
        let reviews = &self.0.post_game.reviews;
        if let Some((_, review)) = reviews.borrow().iter().find(|(known, _)| *known == id) {
            return Ok(review.clone());
        }
        let review = Rc::new(self.analyse(id, review).await?);
        let mut reviews = reviews.borrow_mut();
        reviews.truncate(REVIEWS_KEPT - 1);
        reviews.push_front((id, review.clone()));
        Ok(review)
    }

    pub(crate) async fn timeline(&self, id: MatchId, from: u64) -> Result<Timeline, LobbyError> {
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

    /// The view of a match that its node no longer has.
    pub(crate) async fn old_view(
        &self,
        id: MatchId,
        viewer: Option<PlayerId>,
    ) -> Result<View, LobbyError> {
        self.analyse(id, move |log| {
            let ReplayedLog { seating, state, at, .. } = ReplayedLog::replay(log).ok()??;
            Some(seating.show(id, &state.view(viewer.and_then(|it| seating.seat_of(it)), at)))
        })
        .await
    }

    pub(crate) async fn old_rows(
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

    /// `work` gives `None` for a log that it can't read.
    async fn analyse<T: Send + 'static>(
        &self,
        id: MatchId,
        work: impl FnOnce(&[Stored]) -> Option<T> + Send + 'static,
    ) -> Result<T, LobbyError> {
        let node = &self.0.node;
        let (records, found) = (self.records().ok(), self.find_match(id).await);
        match (found, records) {
            (Err(LobbyError::Refused(it)), Some(_)) if it.code == ErrorCode::NoSuchMatch => {}
            (found, _) => _ = found?.1.ok_or_else(Failure::match_live)?,
        }
        let Ok(Ok(turn)) =
            timeout(TURN_WITHIN, self.0.post_game.turns.clone().acquire_owned()).await
        else {
            metrics::SHED.with_label_values(&["reviews"]).inc();
            return Err(Failure::unavailable().into());
        };
        let mut log = node.store().read(node.shard_of(id.as_str()), id.as_str()).await?;
        if log.is_empty() {
            log = archive::unpack(records.ok_or_else(Failure::no_such_match)?, id).await?;
        }
        // The turn goes with the work, which runs on even if the caller hangs up.
        let done = tokio::task::spawn_blocking(move || (work(&log), turn).0).await;
        Ok(done.ok().flatten().ok_or_else(Failure::unavailable)?)
    }
}

fn review(log: &[Stored]) -> Option<Review> {
    let mut times = [Vec::new(), Vec::new()];
    let replayed = timeline::replay(log, |entry| {
        if let Fact::Guessed { seat, charged_ms, .. } = entry.fact {
            times[usize::from(seat)].push(charged_ms);
        }
    });
    // A review of a live match would give its secrets away.
    let ReplayedLog { state, .. } = replayed.ok()?.filter(|it| it.state.outcome().is_some())?;
    let board = |seat: Seat| {
        let rows: Vec<_> = state.rows(seat, 0).take(ROWS_IN_VIEW).collect();
        let verdicts = picas_solver::review(&state.setup().terms, &rows);
        let rows =
            rows.iter().zip(verdicts).zip(&times[seat as usize]).map(|((row, it), &took_ms)| {
                Verdict {
                    index: row.index,
                    digits: row.code.to_string(),
                    possible_before: it.possible_before,
                    possible_after: it.possible_after,
                    contradicts: it.contradicts,
                    expected_left: it.expected_left,
                    better: it.better.map(|it| Better {
                        digits: it.code.to_string(),
                        expected_left: it.expected_left,
                    }),
                    took_ms,
                }
            });
        Board { rows: rows.collect() }
    };
    Some(Review { seats: Seat::BOTH.map(board) })
}
