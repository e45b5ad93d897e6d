//! Stores new and renamed guests in SQL, in batches. This is best effort: a guest's token works
//! without a row, and the row is created with their first result at the latest.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{Player, PlayerId};
use picas_records::Records;
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use crate::database::Database;
use crate::metrics;

/// How long a guest waits for their row, so that their profile exists when they get their token.
const STORE_TIMEOUT: Duration = Duration::from_millis(500);

/// How often expired rows are deleted, such as those of guests who never played.
const CLEAN_UP_EVERY: Duration = Duration::from_secs(60);

/// The guests who wait to be stored in the next batch.
pub struct GuestWriter {
    database: Rc<Database>,
    /// Dropping a sender lets that guest's request continue.
    waiting: RefCell<FxHashMap<PlayerId, (Player, oneshot::Sender<()>)>>,
    wake: Notify,
}

impl GuestWriter {
    pub fn new(database: Rc<Database>) -> Self {
        Self { database, waiting: RefCell::default(), wake: Notify::new() }
    }

    /// Adds a guest to the next batch, unless it is full, and waits briefly for it to be stored.
    pub async fn store(&self, guest: &Player) {
        if !self.database.is_up() {
            return;
        }
        if self.waiting.borrow().len() >= Records::MAX_BATCH {
            return metrics::SHED.with_label_values(&["guests"]).inc();
        }
        let (sender, written) = oneshot::channel();
        self.waiting.borrow_mut().insert(guest.id, (guest.clone(), sender));
        self.wake.notify_one();
        let _ = timeout(STORE_TIMEOUT, written).await;
    }

    pub async fn run(self: Rc<Self>, records: Records) {
        loop {
            let next_clean_up = Instant::now() + CLEAN_UP_EVERY;
            while Instant::now() < next_clean_up
                && timeout_at(next_clean_up, self.wake.notified()).await.is_ok()
            {
                let (guests, _senders): (Vec<_>, Vec<_>) =
                    self.waiting.take().into_values().unzip();
                if !guests.is_empty()
                    && records.upsert_guests(&guests).await.is_err_and(|error| error.blames_data())
                {
                    // One guest's name must not cost the others their rows.
                    for guest in guests.chunks(1) {
                        let _ = records.upsert_guests(guest).await;
                    }
                }
            }
            let _ = records.forget_expired().await;
        }
    }
}
