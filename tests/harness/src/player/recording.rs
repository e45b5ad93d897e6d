//! A guest whose client reconnects. Everything that they send and receive goes into a history.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use picas_client::{Api, Client, Error, Settings, Update};
use picas_history::{History, SocketEvent};
use picas_protocol::{Command, Done, Message, PlayerId};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use super::ObservedState;
use crate::wait::eventually;

/// This is far more than can arrive before the listening task next runs.
const UPDATES_QUEUED: usize = 1024;

pub struct RecordingPlayer {
    pub token: String,
    /// The presence node of their first socket.
    pub home: usize,
    pub state: watch::Sender<ObservedState>,
    id: PlayerId,
    history: Rc<RefCell<History>>,
    /// The client tries the nodes in turn, so this count tells which one it is on.
    next_node: Rc<Cell<usize>>,
    client: RefCell<Option<Client>>,
}

impl RecordingPlayer {
    /// Makes a new guest and connects them. A presence node's number is its index in `socket_urls`.
    pub async fn connect(
        api: &Api,
        socket_urls: &[String],
        home: usize,
        history: Rc<RefCell<History>>,
    ) -> Self {
        let guest = eventually("a guest", async || api.guest(None).await.ok()).await;
        let (updates, heard) = mpsc::channel(UPDATES_QUEUED);
        let urls = socket_urls.iter().cycle().skip(home).take(socket_urls.len()).cloned();
        let settings =
            Settings { updates: Some(updates), ..Settings::new(urls, guest.token.clone()) };
        let player = Self {
            token: guest.token,
            home,
            state: watch::Sender::default(),
            id: guest.player.id,
            history,
            next_node: Rc::new(Cell::new(home)),
            client: RefCell::new(Some(Client::start(settings))),
        };
        tokio::task::spawn_local(player.listen(heard, socket_urls.len()));
        player.until(|state| state.is_connected.then_some(())).await;
        player
    }

    /// Sends a command until it has a final answer.
    pub async fn call(&self, command: Command) -> Result<Done, Error> {
        self.history.borrow_mut().sent(self.id, Instant::now(), &command);
        let answer = self.client().call(command.clone()).await;
        let code = |why: &Error| why.code().expect("a client that has not stopped");
        let recorded = answer.as_ref().map(drop).map_err(code);
        self.history.borrow_mut().answered(self.id, Instant::now(), &command, recorded);
        answer
    }

    pub async fn until<T>(&self, mut find: impl FnMut(&ObservedState) -> Option<T>) -> T {
        let mut state = self.state.subscribe();
        loop {
            if let Some(found) = find(&state.borrow_and_update()) {
                return found;
            }
            state.changed().await.expect("the player holds the sender");
        }
    }

    pub async fn step_out(&self, pause: Duration) {
        self.history.borrow_mut().socket(self.id, Instant::now(), SocketEvent::Left);
        self.next_node.update(|node| node + 1);
        self.client().drop_socket(pause).await.expect("a running client");
    }

    pub fn leave(&self) {
        self.history.borrow_mut().socket(self.id, Instant::now(), SocketEvent::Left);
        self.client.take();
    }

    fn listen(
        &self,
        mut updates: mpsc::Receiver<Update>,
        nodes: usize,
    ) -> impl Future<Output = ()> + use<> {
        let (id, state) = (self.id, self.state.clone());
        let (history, next_node) = (self.history.clone(), self.next_node.clone());
        async move {
            // A lost socket gets its time here, but a frame got its time when it was read. This
            // keeps the two in order.
            let mut last_loss = Instant::now();
            while let Some(update) = updates.recv().await {
                let mut history = history.borrow_mut();
                match update {
                    Update::Received(message, at, text) => {
                        let at = at.max(last_loss);
                        if let Message::Welcome { .. } = *message {
                            history.socket(id, at, SocketEvent::Opened(next_node.get() % nodes));
                        }
                        history.heard(Some(id), at, &message, &text);
                        state.send_modify(|state| state.receive(&message, at));
                    }
                    Update::Lost(error) => {
                        last_loss = Instant::now();
                        next_node.update(|node| node + 1);
                        history.socket(id, last_loss, SocketEvent::Lost);
                        state.send_modify(|state| state.lose_socket(&error, last_loss));
                    }
                }
            }
        }
    }

    fn client(&self) -> Client {
        self.client.borrow().clone().expect("a player who has not left")
    }
}
