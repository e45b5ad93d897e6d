//! Gives new and renamed guests their row in SQL, many in one write. No guest depends on it.

use std::cell::RefCell;
use std::time::Duration;

use picas_protocol::{Player, PlayerId};
use picas_records::Records;
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{Lobby, metrics};

/// How long a guest waits for their row, so that their profile is there when they get their token.
const ROW_WITHIN: Duration = Duration::from_millis(500);

const TIDY_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct GuestWriter {
    /// Dropping a sender ends its guest's wait.
    waiting: RefCell<FxHashMap<PlayerId, (Player, oneshot::Sender<()>)>>,
    has_news: Notify,
}

impl Lobby {
    /// A guest who is left out gets their row with their first result.
    pub(crate) async fn queue_guest(&self, guest: &Player) {
        let book = &self.0.guest_writer;
        if !self.0.database_is_up.get() {
            return;
        }
        if book.waiting.borrow().len() >= Records::MAX_BATCH {
            return metrics::SHED.with_label_values(&["guests"]).inc();
        }
        let (sender, written) = oneshot::channel();
        book.waiting.borrow_mut().insert(guest.id, (guest.clone(), sender));
        book.has_news.notify_one();
        let _ = timeout(ROW_WITHIN, written).await;
    }

    pub(crate) async fn keep_writing_guests(self, records: Records) {
        let book = &self.0.guest_writer;
        loop {
            let next_tidy = Instant::now() + TIDY_EVERY;
            while Instant::now() < next_tidy
                && timeout_at(next_tidy, book.has_news.notified()).await.is_ok()
            {
                let (guests, _senders): (Vec<_>, Vec<_>) =
                    book.waiting.take().into_values().unzip();
                if !guests.is_empty() {
                    let _ = records.note_guests(&guests).await;
                }
            }
            let _ = records.forget_idle_guests().await;
        }
    }
}
