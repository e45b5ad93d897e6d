//! Keeps a result that can't be recorded from holding up the others. Such a result stays in the
//! backlog, with its log, and is tried again from time to time.

use std::cell::RefCell;
use std::fmt::Display;
use std::time::Duration;

use picas_protocol::{MatchId, Name};
use picas_records::{Error, FinishedMatch, Records};
use picas_schema::backlog::PendingResult;
use rustc_hash::FxHashMap;
use tokio::time::Instant;

use crate::metrics;

const RETRY_AFTER: Duration = Duration::from_secs(10);

/// The name in the row of a guest whose own name the database can't store.
const SUBSTITUTE_NAME: &str = "Guest";

/// The results that have been refused, and when each is tried next. All of them are in the backlog,
/// so its limit is also the limit of this table.
#[derive(Default)]
pub struct Refusals(RefCell<FxHashMap<MatchId, Instant>>);

/// How many results of a batch were new, and which the database refused.
#[derive(Default)]
pub struct Stored {
    pub new: usize,
    pub refused: Vec<(MatchId, Error)>,
}

impl Refusals {
    pub fn add(&self, id: MatchId, cause: &impl Display) {
        if self.0.borrow_mut().insert(id, Instant::now() + RETRY_AFTER).is_none() {
            tracing::error!(r#match = %id, %cause, "this result can't be recorded, and is set aside");
        }
    }

    /// Takes out of the backlog's list the results that are not due yet. It also forgets those that
    /// have left the backlog.
    pub fn hold_back(&self, backlog: &mut Vec<(MatchId, PendingResult)>) {
        let (earlier, now) = (self.0.take(), Instant::now());
        let mut kept = self.0.borrow_mut();
        backlog.retain(|(id, _)| {
            let due = earlier.get(id).copied();
            kept.extend(due.map(|due| (*id, due)));
            due.is_none_or(|due| due <= now)
        });
        metrics::REFUSED.set(kept.len() as i64);
    }
}

/// Records a batch in order. If the database refuses its data, the batch is halved until the results
/// that are to blame stand alone.
pub async fn store_isolating_refusals(
    records: &Records,
    batch: &[FinishedMatch],
) -> Result<Stored, Error> {
    let (mut stored, mut parts) = (Stored::default(), vec![batch]);
    while let Some(part) = parts.pop() {
        let outcome = match (records.record(part).await, part) {
            (Err(error), [result]) if error.blames_data() => {
                records.record(&[with_plain_names(result)]).await
            }
            (outcome, _) => outcome,
        };
        match (outcome, part) {
            (Ok(new), _) => stored.new += new,
            (Err(error), _) if !error.blames_data() => return Err(error),
            (Err(error), [result]) => stored.refused.push((result.id, error)),
            (Err(_), _) => {
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
            }
        }
    }
    Ok(stored)
}

/// Replaces the names that a database which is not in UTF-8 may be unable to store. A player who
/// already has a row keeps the name in it.
fn with_plain_names(result: &FinishedMatch) -> FinishedMatch {
    let mut result = result.clone();
    for player in result.players.0.iter_mut().filter(|player| !player.name.as_str().is_ascii()) {
        player.name = Name::from_stored(SUBSTITUTE_NAME);
    }
    result
}
