use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_runtime::limit::ClientAddress;
use picas_schema::stats;
use tokio::time::{Instant, sleep};

use crate::clock::TICK;
use crate::hub::{Hub, spawn_store_task};
use crate::metrics;
use crate::settings::Settings;
use crate::socket::{Cost, SocketId, SocketSink};

/// How long a drained node waits for the matches to acknowledge that its players have left. This is
/// long enough for a match whose owner has crashed to be taken over.
const FINAL_REPORTS_TIMEOUT: Duration = Duration::from_secs(3);

/// The running presence service.
#[derive(Clone)]
pub struct Presence(pub(crate) Rc<RefCell<Hub>>);

impl Presence {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        metrics::MAX_SOCKETS.set(settings.max_sockets.try_into().unwrap_or(i64::MAX));
        let hub = Rc::new_cyclic(|hub| {
            let hub = hub.clone();
            let spawn = Box::new(move |node: &Node, player| spawn_store_task(&hub, node, player));
            RefCell::new(Hub::new(node.clone(), settings, spawn))
        });
        let (handler, ticker, publisher) = (hub.clone(), hub.clone(), hub.clone());
        node.spawn(stats::keep_publishing(node.clone(), move || publisher.borrow().stats()));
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
        self.0.borrow().cx.is_open()
    }

    /// Adds a socket whose handshake is done.
    pub fn open(&self, sink: Box<dyn SocketSink>, client: ClientAddress) -> SocketId {
        self.0.borrow_mut().cx.open_socket(sink, client)
    }

    /// Handles a text message from a client.
    pub fn receive(&self, socket: SocketId, text: &str) {
        self.0.borrow_mut().receive(socket, text);
    }

    /// Notes a frame that is not a message, such as a pong.
    pub fn hear(&self, socket: SocketId) {
        let _ = self.0.borrow_mut().count_frame(socket, Cost::Essential);
    }

    /// Notes that the connection has ended.
    pub fn closed(&self, socket: SocketId) {
        self.0.borrow_mut().closed(socket);
    }

    /// Sends the clients to other nodes, at a pace that those can take.
    pub async fn drain(&self) {
        let node = self.0.borrow().cx.node.clone();
        node.drain().await;
        self.0.borrow_mut().begin_drain();
        while !self.0.borrow().cx.sockets.is_empty() {
            sleep(TICK).await;
        }
        let began = Instant::now();
        while self.0.borrow().awaits_any_owner() && began.elapsed() < FINAL_REPORTS_TIMEOUT {
            sleep(TICK).await;
        }
        node.leave().await;
    }
}
