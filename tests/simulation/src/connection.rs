//! A socket between a scripted player and a presence process.

use std::net::Ipv4Addr;
use std::rc::Rc;

use bytestring::ByteString;
use picas_cluster::Role;
use picas_presence::Outlet;
use picas_protocol::Request;
use picas_runtime::limit::Client;
use tokio::sync::mpsc::{
    UnboundedReceiver, UnboundedSender, WeakUnboundedSender, unbounded_channel,
};

use crate::process::Service;
use crate::world::World;

/// Dropping it closes the socket.
pub struct Connection {
    pub name: String,
    /// `None` is a pong.
    up: UnboundedSender<Option<String>>,
    down: UnboundedReceiver<Option<ByteString>>,
}

struct Sink {
    up: WeakUnboundedSender<Option<String>>,
    /// `None` is a close. Weak, so that the socket goes down with the process's task.
    down: WeakUnboundedSender<Option<ByteString>>,
}

impl Outlet for Sink {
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

impl Connection {
    /// Goes to any process that is running and ready, as a load balancer would.
    pub fn open(world: &Rc<World>, address: Ipv4Addr) -> Option<Self> {
        let is_open = |service: &Option<Service>| matches!(service, Some(Service::Presence(it)) if it.is_open());
        let process = world.pick(|it| {
            it.role == Role::Presence && it.pauses.get() == 0 && is_open(&it.service.borrow())
        })?;
        let Some(Service::Presence(presence)) = process.service.borrow().clone() else {
            return None;
        };
        let ((up, mut incoming), (outgoing, down)) =
            (unbounded_channel::<Option<String>>(), unbounded_channel());
        let socket = presence.open(
            Box::new(Sink { up: up.downgrade(), down: outgoing.downgrade() }),
            Client { address: address.into(), is_unlimited: false },
        );
        process.spawn(Box::pin(async move {
            while let Some(frame) = incoming.recv().await {
                frame.map_or_else(|| presence.hear(socket), |text| presence.receive(socket, &text));
            }
            presence.closed(socket);
            drop(outgoing);
        }));
        Some(Self { name: process.name.clone(), up, down })
    }

    pub fn send(&self, request: &Request) {
        let _ = self.up.send(Some(serde_json::to_string(request).expect("plain data")));
    }

    /// `None` once the socket has closed.
    pub async fn receive(&mut self) -> Option<ByteString> {
        self.down.recv().await.flatten()
    }
}
