//! A guest with a socket, and an ear for all that comes over it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_client::{Client, Error, Settings, Update};
use picas_protocol::{Message, PlayerId};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::audit::Audit;
use crate::run::Run;
use crate::tally::Step;

/// The listener runs between any two turns of the client, and one turn reads at most about this many.
const UPDATES_QUEUED: usize = 256;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(500);

pub struct Player {
    pub client: Client,
}

impl Player {
    /// `audit` is that of whichever match they play or watch at the time.
    pub async fn arrive(
        run: &Rc<Run>,
        number: u32,
        due: Instant,
        audit: Rc<RefCell<Option<Audit>>>,
    ) -> Option<Self> {
        let connect = async {
            let guest = loop {
                let turn = run.requests.acquire().await;
                match run.api.guest(Some(&format!("Load {number}"))).await {
                    Ok(guest) => break guest,
                    Err(error) => run.count_error(&error),
                }
                drop(turn);
                sleep(ASK_AGAIN_AFTER).await;
            };
            let (mut urls, from) = (run.socket_urls.clone(), &run.scenario.from);
            let (number, choices) = (number as usize, urls.len());
            urls.rotate_left(number % choices);
            let (updates, heard) = mpsc::channel(UPDATES_QUEUED);
            let from = from.get(number / choices % from.len().max(1)).copied();
            let client = Client::start(Settings {
                from,
                updates: Some(updates),
                ..Settings::new(urls, guest.token)
            });
            tokio::task::spawn_local(listen(run.clone(), guest.player.id, heard, audit));
            client.until(|state| state.connected.then_some(())).await.map(|()| Self { client })
        };
        run.time(Step::Connect, due, Box::pin(connect))
            .await?
            .inspect_err(|error| run.count_error(error))
            .ok()
    }

    /// Drops the socket, and waits until the next is welcomed. Returns when that was due.
    pub async fn drop_connection(&self, run: &Run, at: Instant) -> Option<Instant> {
        let (before, due) =
            (self.client.read(|state| state.connections), at + run.scenario.down_for);
        self.client.drop_socket(due - Instant::now()).await.ok()?;
        tokio::time::sleep_until(due).await;
        let back = self.client.until(|state| (state.connections > before).then_some(()));
        run.time(Step::Connect, due, back).await?.ok().map(|()| due)
    }
}

async fn listen(
    run: Rc<Run>,
    player: PlayerId,
    mut heard: mpsc::Receiver<Update>,
    audit: Rc<RefCell<Option<Audit>>>,
) {
    while let Some(update) = heard.recv().await {
        match (update, audit.borrow_mut().as_mut()) {
            (Update::Lost(error), _) => run.count_error(&error),
            (Update::Heard(message, _, text), audit) => match (*message, audit) {
                (Message::Error { failure, .. }, _) => run.count_error(&Error::Refused(failure)),
                (message, Some(audit)) => {
                    if let Message::Clocks { seat, credit_ms, cause, .. } = &message
                        && audit.seat_of(player) == Some(*seat)
                    {
                        run.count_credit(cause, *credit_ms);
                    }
                    audit.hear(player, &message, &text);
                }
                (_, None) => {}
            },
        }
    }
}
