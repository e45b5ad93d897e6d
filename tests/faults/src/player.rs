//! A guest with a client that reconnects, and a journal.

use std::cell::RefCell;
use std::time::Duration;

use picas_client::{Api, Client, Error, Settings};
use picas_protocol::{Command, Done};
use picas_system_tests::eventually;
use tokio::sync::{mpsc, watch};

use crate::journal::Journal;

/// Far more than can arrive before the journal's task has its turn.
const UPDATES_QUEUED: usize = 1024;

pub struct Player {
    pub token: String,
    /// The presence node of their first socket.
    pub home: usize,
    pub journal: watch::Sender<Journal>,
    client: RefCell<Option<Client>>,
}

impl Player {
    pub async fn arrive(api: &Api, socket_urls: &[String], home: usize) -> Self {
        let token = eventually("a guest", async || api.guest(None).await.ok()).await.token;
        let (updates, mut heard) = mpsc::channel(UPDATES_QUEUED);
        let urls = socket_urls.iter().cycle().skip(home).take(socket_urls.len()).cloned();
        let settings = Settings { updates: Some(updates), ..Settings::new(urls, token.clone()) };
        let client = RefCell::new(Some(Client::start(settings)));
        let player = Self { token, home, journal: watch::Sender::default(), client };
        let journal = player.journal.clone();
        tokio::task::spawn_local(async move {
            while let Some(update) = heard.recv().await {
                journal.send_modify(|journal| journal.note(update));
            }
        });
        player.until(|journal| journal.is_connected().then_some(())).await;
        player
    }

    /// Sends a command until it has a final answer.
    pub async fn call(&self, command: Command) -> Result<Done, Error> {
        self.client().call(command).await
    }

    pub async fn until<T>(&self, mut look: impl FnMut(&Journal) -> Option<T>) -> T {
        let mut journal = self.journal.subscribe();
        loop {
            if let Some(found) = look(&journal.borrow_and_update()) {
                return found;
            }
            journal.changed().await.expect("the player holds the journal");
        }
    }

    pub async fn step_out(&self, pause: Duration) {
        self.client().drop_socket(pause).await.expect("a running client");
    }

    pub fn leave(&self) {
        self.client.take();
    }

    fn client(&self) -> Client {
        self.client.borrow().clone().expect("a player who has not left")
    }
}
