//! The [`SocketSink`] of a real socket, which sends through the socket's actor.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use actix::Recipient;
use actix_web_actors::ws::Message;
use bytes::Bytes;
use bytestring::ByteString;
use tokio::sync::Notify;

use super::deferred::{Deferred, Flush};
use crate::socket::SocketSink;

/// How much may be queued for a client that isn't reading. This is about eight of the largest views.
pub const MAX_QUEUED_BYTES: usize = 256 << 10;

/// A frame for the actor to send.
pub struct Frame(pub Message);

impl actix::Message for Frame {
    type Result = ();
}

pub struct ActorSink {
    pub outbox: Rc<Outbox>,
    pub deferred: Deferred,
}

/// What is on its way to one client. The sink and the task that drives the actor share it.
pub struct Outbox {
    actor: Recipient<Frame>,
    pub queued_bytes: Cell<usize>,
    pub closing: Notify,
    /// Whether the socket waits for its turn in [`Deferred`].
    is_deferred: Cell<bool>,
    /// The frames that wait for that turn.
    later: RefCell<Vec<Message>>,
    /// If reading waits for that turn too, the task to wake then.
    reader: RefCell<Option<Waker>>,
}

impl Outbox {
    pub fn new(actor: Recipient<Frame>) -> Self {
        let (queued_bytes, closing, is_deferred, later, reader) = Default::default();
        Self { actor, queued_bytes, closing, is_deferred, later, reader }
    }

    pub fn poll_may_read(&self, cx: &Context<'_>) -> Poll<()> {
        let Some(reader) = &mut *self.reader.borrow_mut() else { return Poll::Ready(()) };
        reader.clone_from(cx.waker());
        Poll::Pending
    }

    // The queue is limited here, in bytes. The mailbox's own limit counts messages, and `do_send`
    // ignores it.
    fn send(&self, frame: Message) {
        if let Message::Text(text) = &frame {
            self.queued_bytes.update(|queued| queued.saturating_add(text.len()));
            if self.queued_bytes.get() > MAX_QUEUED_BYTES {
                return self.closing.notify_one();
            }
        }
        self.actor.do_send(Frame(frame));
    }

    fn send_waiting(&self) {
        self.later.take().into_iter().for_each(|frame| self.send(frame));
    }
}

impl Flush for Outbox {
    fn flush(&self) {
        self.is_deferred.set(false);
        self.send_waiting();
        self.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl ActorSink {
    fn defer(&self) {
        if !self.outbox.is_deferred.replace(true) {
            self.deferred.push(self.outbox.clone());
        }
    }
}

impl SocketSink for ActorSink {
    fn send(&self, text: ByteString) {
        self.outbox.send_waiting();
        self.outbox.send(Message::Text(text));
    }

    fn send_later(&self, text: ByteString) {
        self.outbox.later.borrow_mut().push(Message::Text(text));
        self.defer();
    }

    fn read_later(&self) {
        self.outbox.reader.borrow_mut().get_or_insert_with(|| Waker::noop().clone());
        self.defer();
    }

    fn ping(&self) {
        self.outbox.later.borrow_mut().push(Message::Ping(Bytes::new()));
        self.defer();
    }

    fn close(&self, code: u16, reason: &'static str) {
        self.outbox.send_waiting();
        self.outbox.send(Message::Close(Some((code.into(), reason).into())));
        self.outbox.closing.notify_one();
    }
}
