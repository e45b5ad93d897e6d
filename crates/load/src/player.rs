//! A guest with a socket, and the task that records all that comes over it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_client::{Client, Error, Settings, Update};
use picas_history::SocketEvent;
use picas_protocol::{Message, PlayerId};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::counters::Step;
use crate::recorder::Recorder;
use crate::run::Run;

/// The client reads at most about this many messages before it yields, and the listener then empties
/// the queue.
const UPDATES_QUEUED: usize = 256;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// A load balancer may stand in front of the presence nodes, so they can't be told apart.
const ANY_NODE: usize = 0;

/// A simulated player or spectator.
pub struct Player {
    pub id: PlayerId,
    pub client: Client,
}

impl Player {
    /// Creates a guest and connects it. `recorder` is its group's, and an idle player has none.
    pub async fn arrive(
        run: &Rc<Run>,
        number: u32,
        due: Instant,
        recorder: Option<Rc<RefCell<Recorder>>>,
    ) -> Option<Self> {
        let connect = async {
            let guest = loop {
                let permit = run.requests.acquire().await;
                match run.api.guest(Some(&format!("Load {number}"))).await {
                    Ok(guest) => break guest,
                    Err(error) => run.count_error(&error),
                }
                drop(permit);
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
            let id = guest.player.id;
            tokio::task::spawn_local(listen(run.clone(), id, heard, recorder));
            client.until(|state| state.connected.then_some(())).await.map(|()| Self { id, client })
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
    mut updates: mpsc::Receiver<Update>,
    recorder: Option<Rc<RefCell<Recorder>>>,
) {
    // A frame is dated when it was read, but a lost connection only when we get here. `latest` keeps
    // a later frame from being recorded before that loss.
    let (mut latest, mut lost, mut seat) = (Instant::now(), None, None);
    while let Some(update) = updates.recv().await {
        let mut recorder = recorder.as_ref().map(|recorder| recorder.borrow_mut());
        let (message, at, text) = match update {
            Update::Received(message, at, text) => (message, at.max(latest), text),
            Update::Lost(error) => {
                run.count_error(&error);
                latest = Instant::now();
                lost.get_or_insert(latest);
                if let Some(recorder) = &mut recorder {
                    recorder.history.socket(player, latest, SocketEvent::Lost);
                }
                continue;
            }
        };
        match &*message {
            Message::Error { failure, .. } => run.count_error(&Error::Refused(failure.clone())),
            Message::Match { view } => seat = view.you,
            Message::Clocks { seat: to, credit_ms, cause, .. } if seat == Some(*to) => {
                run.count_credit(cause, *credit_ms);
            }
            _ => {}
        }
        let Some(recorder) = &mut recorder else { continue };
        if let Message::Welcome { .. } = *message {
            recorder.history.socket(player, at, SocketEvent::Opened(ANY_NODE));
            // The network may have closed the socket, and then the server owes them nothing.
            lost.take().into_iter().for_each(|since| recorder.note_wait(since));
        }
        recorder.history.heard(Some(player), at, &message, &text);
    }
}
