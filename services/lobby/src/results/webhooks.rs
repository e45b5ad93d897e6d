//! Sends each entry of the feed to the operator's webhook, in order. One lobby does it, and stores its place
//! in the database. Nothing else waits for this task.

use std::time::Duration;

use picas_cluster::Node;
use picas_records::{Follower, Records, Webhook};
use tokio::time::sleep;

use crate::error::LobbyError;
use crate::metrics;

const POLL_EVERY: Duration = Duration::from_secs(1);

/// The pause after a failure doubles up to this. An entry is never given up.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The place is stored after each batch, so a crash repeats at most this many entries.
const ENTRIES_AT_ONCE: u16 = 100;

enum Progress {
    CaughtUp,
    Behind,
    /// The receiver failed, after taking some entries or none.
    Failed {
        took_some: bool,
    },
}

pub async fn run(node: Node, records: Records, webhook: Webhook) {
    let (started_at, mut pause) = (node.time_of_day().as_millis() as u64, POLL_EVERY);
    loop {
        match send_batch(&node, &records, &webhook, started_at).await {
            Ok(Progress::Behind) => pause = POLL_EVERY,
            Ok(Progress::Failed { took_some: false }) => {
                sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
            _ => {
                pause = POLL_EVERY;
                sleep(pause).await;
            }
        }
    }
}

async fn send_batch(
    node: &Node,
    records: &Records,
    webhook: &Webhook,
    started_at: u64,
) -> Result<Progress, LobbyError> {
    let is_ours = || node.current_lobby_for("webhooks") == Some(node.id());
    if !is_ours() {
        metrics::WEBHOOKS_WAITING.set(0);
        return Ok(Progress::CaughtUp);
    }
    let (after, last) = records.place_of(Follower::Webhook, started_at).await?;
    metrics::WEBHOOKS_WAITING.set(last - after);
    if after == last {
        return Ok(Progress::CaughtUp);
    }
    let page = records.feed(after, ENTRIES_AT_ONCE, true).await?;
    let (mut sent, mut progress) =
        (after, if page.has_more { Progress::Behind } else { Progress::CaughtUp });
    for (seq, entry) in page.items.iter().take_while(|_| is_ours()) {
        if let Err(cause) = webhook.send(*seq, entry).await {
            metrics::WEBHOOKS.with_label_values(&["failed"]).inc();
            tracing::warn!(r#match = %entry.record.id, %cause, "a webhook failed, and will be sent again");
            progress = Progress::Failed { took_some: sent > after };
            break;
        }
        metrics::WEBHOOKS.with_label_values(&["delivered"]).inc();
        sent = *seq;
    }
    if sent > after {
        records.advance(Follower::Webhook, sent).await?;
    }
    Ok(progress)
}
