//! A socket between a client and a presence process.

use std::net::Ipv4Addr;
use std::rc::Rc;

use bytestring::ByteString;
use picas_cluster::Role;
use picas_presence::{Presence, SocketSink};
use picas_protocol::Request;
use picas_runtime::limit::ClientAddress;
use tokio::sync::mpsc::{
    UnboundedReceiver, UnboundedSender, WeakUnboundedSender, unbounded_channel,
};

use crate::process::{Process, Service};
use crate::world::World;

/// Dropping it closes the socket.
pub struct Connection {
    pub process: Rc<Process>,
    /// `None` is a pong.
    up: UnboundedSender<Option<String>>,
    down: UnboundedReceiver<Option<ByteString>>,
}

struct Sink {
    up: WeakUnboundedSender<Option<String>>,
    /// `None` is a close. The sender is weak, so that the socket closes when the process's task
    /// ends.
    down: WeakUnboundedSender<Option<ByteString>>,
}

impl SocketSink for Sink {
    fn send(&self, text: ByteString) {
        let _ = self.down.upgrade().map(|down| down.send(Some(text)));
    }

    fn ping(&self) {
        let _ = self.up.upgrade().map(|up| up.send(None));
    }

    fn close(&self, _: u16, _: &'static str) {
        let _ = self.down.upgrade().map(|down| down.send(None));
    }
}

fn open_service(process: &Process) -> Option<Presence> {
    match process.service.borrow().clone() {
        Some(Service::Presence(presence)) if presence.is_open() => Some(presence),
        _ => None,
    }
}

impl Connection {
    /// Connects to any process that is ready, as a load balancer would. That process may have just
    /// been paused.
    pub fn open(
        world: &World,
        address: Ipv4Addr,
        is_allowed: impl Fn(&Process) -> bool,
    ) -> Option<Self> {
        let choices = world.alive(Role::Presence).into_iter().filter(|process| is_allowed(process));
        let (presence, process) =
            world.pick(choices.filter_map(|process| Some((open_service(&process)?, process))))?;
        let ((up, mut incoming), (outgoing, down)) =
            (unbounded_channel::<Option<String>>(), unbounded_channel());
        let sink = Box::new(Sink { up: up.downgrade(), down: outgoing.downgrade() });
        process.spawn(Box::pin(async move {
            if !presence.is_open() {
                return;
            }
            let socket =
                presence.open(sink, ClientAddress { address: address.into(), is_unlimited: false });
            while let Some(frame) = incoming.recv().await {
                frame.map_or_else(|| presence.hear(socket), |text| presence.receive(socket, &text));
            }
            presence.closed(socket);
            drop(outgoing);
        }));
        Some(Self { process, up, down })
    }

    pub fn send(&self, request: &Request) {
        let _ = self.up.send(Some(serde_json::to_string(request).expect("plain data")));
    }

    /// Returns `None` once the socket has closed.
    pub async fn receive(&mut self) -> Option<ByteString> {
        self.down.recv().await.flatten()
    }
}
