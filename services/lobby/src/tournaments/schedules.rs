//! The operator's recurring tournaments.

use std::rc::Rc;
use std::time::Duration;

use picas_protocol::tournament::{Plan, Recurrence, Schedule};
use picas_protocol::{ErrorCode, TournamentId};
use picas_schema::tournament::index;
use picas_schema::tournament::schedule::Row;
use picas_store::Write;
use tokio::time::sleep;

use super::context::Context;
use super::creation::define;
use super::owner::Owner;
use crate::api::bad_request;
use crate::error::LobbyError;
use crate::matchmaking::commit;

const MAX_SCHEDULES: usize = 100;
const MAX_ID_CHARS: usize = 64;
const DAY_MS: u64 = 24 * 3600 * 1000;
const MIN_EVERY_MS: u64 = 10_000;
const MAX_EVERY_MS: u64 = 28 * DAY_MS;

/// An occurrence is created when the one before it starts, but no more than this long before its own start.
const ANNOUNCED_MS: u64 = DAY_MS;

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// Creates or replaces a schedule. An occurrence that has been created already stays as it is.
pub async fn put(cx: &Context, id: &str, recurrence: &Recurrence) -> Result<Schedule, LobbyError> {
    let Recurrence { plan, every_ms, first_at_ms } = recurrence.clone();
    let is_plain = |symbol: char| symbol.is_ascii_alphanumeric() || "-_".contains(symbol);
    if id.len() > MAX_ID_CHARS || !id.chars().all(is_plain) {
        let message =
            format!("a schedule's id is up to {MAX_ID_CHARS} ASCII letters, digits, - and _");
        return Err(bad_request(message).into());
    }
    let Ok(every_ms @ MIN_EVERY_MS..=MAX_EVERY_MS) = every_ms.try_into() else {
        let message =
            format!("every_ms must be from {MIN_EVERY_MS} (10 s) to {MAX_EVERY_MS} (28 days)");
        return Err(bad_request(message).into());
    };
    if plan.starts_in_ms.is_some() {
        return Err(bad_request("a schedule's plan has no starts_in_ms: give first_at_ms").into());
    }
    define(cx, &plan, None)?;
    let row = Row::read(&cx.node, id).await?;
    let earlier = row.schedule()?;
    if earlier.is_none() && Row::list(&cx.node).await?.len() >= MAX_SCHEDULES {
        let message = format!("there are {MAX_SCHEDULES} schedules: delete one first");
        return Err(LobbyError::refused(ErrorCode::TooManyTournaments, message));
    }
    let (latest, latest_at_ms) =
        earlier.map(|old| (old.latest, old.latest_at_ms)).unwrap_or_default();
    let schedule = Schedule { id: id.into(), plan, every_ms, first_at_ms, latest, latest_at_ms };
    let mut write = Write::default();
    row.save(&mut write, Some(&schedule));
    commit(&cx.node, write).await.map(|()| schedule)
}

pub async fn delete(cx: &Context, id: &str) -> Result<(), LobbyError> {
    let mut write = Write::default();
    Row::read(&cx.node, id).await?.save(&mut write, None);
    commit(&cx.node, write).await
}

/// The schedule's occurrence that has been created, and is not due to start yet.
pub async fn announced(cx: &Context, id: &str) -> Result<Option<TournamentId>, LobbyError> {
    let schedule = Row::read(&cx.node, id).await?.schedule()?;
    Ok(schedule
        .filter(|schedule| schedule.latest_at_ms > Some(cx.date()))
        .and_then(|schedule| schedule.latest))
}

pub async fn list(cx: &Context) -> Result<Vec<Schedule>, LobbyError> {
    let rows = Row::list(&cx.node).await?;
    Ok(rows.iter().filter_map(|row| row.schedule().transpose()).collect::<Result<_, _>>()?)
}

/// Creates each occurrence when it is due. One lobby does this, but no harm is done if two do.
pub async fn keep_creating(owner: Rc<Owner>) {
    let cx = &owner.cx;
    loop {
        sleep(CHECK_EVERY).await;
        if cx.node.current_lobby_for("schedules") == Some(cx.node.id()) {
            for row in Row::list(&cx.node).await.unwrap_or_default() {
                if let Ok(Some(id)) = create_next(cx, &row).await {
                    owner.announce(id);
                }
            }
        }
    }
}

async fn create_next(cx: &Context, row: &Row) -> Result<Option<TournamentId>, LobbyError> {
    let (Some(schedule), now) = (row.schedule()?, cx.date()) else { return Ok(None) };
    let Some(starts_at) = due_occurrence(&schedule, now) else { return Ok(None) };
    let plan = Plan { starts_in_ms: Some((starts_at - now) as i64), ..schedule.plan.clone() };
    let mut definition = define(cx, &plan, None)?;
    definition.created_at = now;
    let (id, mut write) = (TournamentId::random(&mut *cx.node.rng()), Write::default());
    index::add(&mut write, id, &definition);
    row.save(
        &mut write,
        Some(&Schedule { latest: Some(id), latest_at_ms: Some(starts_at), ..schedule }),
    );
    commit(&cx.node, write).await.map(|()| Some(id))
}

/// The start of the occurrence to create now, if any. Those that an outage has let pass are skipped.
fn due_occurrence(schedule: &Schedule, now: u64) -> Option<u64> {
    let Schedule { every_ms, first_at_ms, latest_at_ms, .. } = *schedule;
    let passed = now.checked_sub(first_at_ms).map_or(0, |since| since / every_ms + 1);
    let next = first_at_ms + passed * every_ms;
    (latest_at_ms <= Some(now) && next - now <= ANNOUNCED_MS).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_occurrence_is_created_once_the_last_has_started_and_a_day_ahead_at_most() {
        const HOUR: u64 = 3_600_000;
        let plan = r#"{"name":"A","kind":"arena","terms":{"length":4,"repeats":true,"format":"totals","clock_ms":5000}}"#;
        for (every, first, latest, now, expected) in [
            (1, 0, None, 5, Some(6)),
            (1, 0, Some(6), 5, None),
            (1, 0, Some(6), 6, Some(7)),
            (1, 0, Some(6), 50, Some(51)),
            (1, 20, None, 5, Some(20)),
            (168, 0, Some(0), 143, None),
            (168, 0, Some(0), 144, Some(168)),
        ] {
            let schedule = Schedule {
                id: "a".into(),
                plan: serde_json::from_str(plan).unwrap(),
                every_ms: every * HOUR,
                first_at_ms: first * HOUR,
                latest: None,
                latest_at_ms: latest.map(|hours: u64| hours * HOUR),
            };
            assert_eq!(due_occurrence(&schedule, now * HOUR), expected.map(|hours| hours * HOUR));
        }
    }
}
