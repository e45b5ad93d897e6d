use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_runtime::limit::ClientAddress;
use picas_runtime::token::Tokens;
use picas_schema::stats;
use tokio::time::{Instant, sleep};

use crate::clock::TICK;
use crate::hub::Hub;
use crate::{SocketId, SocketSink, metrics};

/// How long a drained node waits for matches to hear of its players' leaving: a crash takeover.
const LAST_WORDS: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Settings {
    pub tokens: Tokens,
    pub max_sockets: usize,
    /// Whether players without an account are let in.
    pub guests: bool,
}

/// The running presence service.
#[derive(Clone)]
pub struct Presence(pub(crate) Rc<RefCell<Hub>>);

impl Presence {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        metrics::MAX_SOCKETS.set(settings.max_sockets.try_into().unwrap_or(i64::MAX));
        let hub = Hub::new(node.clone(), settings);
        let (handler, ticker, poster) = (hub.clone(), hub.clone(), hub.clone());
        node.spawn(stats::keep_publishing(node.clone(), move || poster.borrow().stats()));
        node.start(move |signal| handler.borrow_mut().handle(signal));
        node.spawn(async move {
            loop {
                sleep(TICK).await;
                ticker.borrow_mut().tick();
            }
        });
        Self(hub)
    }

    /// Whether a new socket would be served.
    pub fn is_open(&self) -> bool {
        self.0.borrow().is_open()
    }

    pub fn open(&self, sink: Box<dyn SocketSink>, client: ClientAddress) -> SocketId {
        self.0.borrow_mut().open(sink, client)
    }

    pub fn receive(&self, socket: SocketId, text: &str) {
        self.0.borrow_mut().receive(socket, text);
    }

    /// A frame came that is no message, such as a pong.
    pub fn hear(&self, socket: SocketId) {
        let _ = self.0.borrow_mut().hear(socket);
    }

    /// The client has gone.
    pub fn closed(&self, socket: SocketId) {
        self.0.borrow_mut().closed(socket);
    }

    /// Sends the clients to other nodes, at a pace that those can take.
    pub async fn drain(&self) {
        let node = self.0.borrow().node.clone();
        node.drain().await;
        self.0.borrow_mut().begin_drain();
        while self.0.borrow().has_sockets() {
            sleep(TICK).await;
        }
        let began = Instant::now();
        while self.0.borrow().is_waiting() && began.elapsed() < LAST_WORDS {
            sleep(TICK).await;
        }
        node.leave().await;
    }
}
