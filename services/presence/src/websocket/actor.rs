//! One WebSocket, as an actor of actix-web-actors. That crate is deprecated upstream, so nothing
//! outside this module knows of it.
//!
//! We poll the actor ourselves. If actix-web polled it, it would read and queue without limit, and a
//! client that stopped reading would block the whole actor, its timers included.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use actix::{Actor, ActorContext, AsyncContext, Handler, StreamHandler};
use actix_http::ws::Item;
use actix_web_actors::ws::{Message, ProtocolError, WebsocketContext};
use bytes::{Buf, Bytes};
use futures_util::Stream;
use futures_util::stream::poll_fn;
use picas_protocol::MAX_MESSAGE_BYTES;
use picas_runtime::limit::ClientAddress;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::deferred::Deferred;
use super::sink::{ActorSink, Frame, MAX_QUEUED_BYTES, Outbox};
use crate::service::Presence;
use crate::socket::{CloseReason, SocketId};

/// The longest header of a frame.
const FRAME_HEADER_BYTES: usize = 14;

/// How long a closing socket has to take its last frames.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// What the actor and the task that drives it share.
#[derive(Default)]
struct Shared {
    opened: Cell<Option<(SocketId, Rc<Outbox>)>>,
    /// Bytes that the actor has yet to decode.
    inbound: Cell<Bytes>,
    has_decoded: Cell<bool>,
}

/// Decodes the frames of one socket, and passes its messages to the service.
struct SocketActor {
    presence: Presence,
    id: SocketId,
    shared: Rc<Shared>,
    /// A message that is coming in fragments, and whether it is text.
    fragments: Option<(bool, Vec<u8>)>,
}

impl Actor for SocketActor {
    type Context = WebsocketContext<Self>;
}

impl Handler<Frame> for SocketActor {
    type Result = ();

    fn handle(&mut self, Frame(frame): Frame, ctx: &mut Self::Context) {
        if matches!(frame, Message::Close(_)) {
            ctx.stop();
        }
        ctx.write_raw(frame);
    }
}

impl StreamHandler<Result<Message, ProtocolError>> for SocketActor {
    fn handle(&mut self, frame: Result<Message, ProtocolError>, ctx: &mut Self::Context) {
        self.shared.has_decoded.set(true);
        if let Err(why) = self.handle_frame(frame, ctx) {
            self.presence.0.borrow_mut().close_socket(self.id, why);
            // A decoder that has failed would give the same error for ever.
            ctx.cancel_future(ctx.handle());
        }
    }
}

impl SocketActor {
    fn handle_frame(
        &mut self,
        frame: Result<Message, ProtocolError>,
        ctx: &mut WebsocketContext<Self>,
    ) -> Result<(), CloseReason> {
        let too_big = |error| matches!(error, ProtocolError::Overflow);
        match frame.map_err(|error| {
            if too_big(error) { CloseReason::TooBig } else { CloseReason::Malformed }
        })? {
            Message::Text(_) | Message::Binary(_) if self.fragments.is_some() => {
                return Err(CloseReason::Malformed);
            }
            Message::Text(text) => return self.deliver(true, text.as_bytes()),
            Message::Binary(bytes) => return self.deliver(false, &bytes),
            Message::Continuation(item) => return self.add_fragment(item),
            Message::Ping(payload) => ctx.pong(&payload),
            Message::Pong(_) | Message::Nop => {}
            Message::Close(reason) => {
                ctx.close(reason);
                ctx.stop();
            }
        }
        self.presence.hear(self.id);
        Ok(())
    }

    fn add_fragment(&mut self, item: Item) -> Result<(), CloseReason> {
        let (Item::FirstText(part)
        | Item::FirstBinary(part)
        | Item::Continue(part)
        | Item::Last(part)) = &item;
        let (is_text, whole) =
            self.fragments.get_or_insert((matches!(item, Item::FirstText(_)), Vec::new()));
        whole.extend_from_slice(part);
        if whole.len() > MAX_MESSAGE_BYTES || matches!(item, Item::Last(_)) {
            let (is_text, whole) = (*is_text, std::mem::take(whole));
            self.fragments = None;
            return self.deliver(is_text, &whole);
        }
        self.presence.hear(self.id);
        Ok(())
    }

    fn deliver(&self, is_text: bool, message: &[u8]) -> Result<(), CloseReason> {
        if message.len() > MAX_MESSAGE_BYTES {
            return Err(CloseReason::TooBig);
        }
        match is_text {
            true => self
                .presence
                .receive(self.id, str::from_utf8(message).map_err(|_| CloseReason::Malformed)?),
            false => self.presence.0.borrow_mut().receive_binary(self.id, message),
        }
        Ok(())
    }
}

/// Runs a socket whose handshake is done. `early` holds any bytes that came after the request.
pub async fn run(
    presence: Presence,
    deferred: Deferred,
    client: ClientAddress,
    mut stream: TcpStream,
    early: Bytes,
) {
    let shared = Rc::new(Shared { inbound: Cell::new(early), ..Shared::default() });
    let source = shared.clone();
    // This stream needs no waker, because the driver polls the actor after it has given it bytes.
    let inbound = poll_fn(move |_| match source.inbound.take() {
        bytes if bytes.is_empty() => Poll::Pending,
        bytes => Poll::Ready(Some(Ok(bytes))),
    });
    let for_actor = (presence.clone(), shared.clone());
    let actor = pin!(WebsocketContext::with_factory(inbound, move |ctx| {
        let (presence, shared) = for_actor;
        let outbox = Rc::new(Outbox::new(ctx.address().recipient()));
        let id = presence.open(Box::new(ActorSink { outbox: outbox.clone(), deferred }), client);
        shared.opened.set(Some((id, outbox)));
        SocketActor { presence, id, shared, fragments: None }
    }));
    let Some((id, outbox)) = shared.opened.take() else { return };
    let mut driver = SocketDriver {
        actor,
        stream: &mut stream,
        shared: &shared,
        outbox: &outbox,
        unsent: Bytes::new(),
        undecoded_bytes: 0,
    };
    let close_socket = |why| presence.0.borrow_mut().close_socket(id, why);
    let cut_short = async {
        outbox.closing.notified().await;
        // If the hub asked for the close, it has forgotten the socket and this does nothing.
        close_socket(CloseReason::NotReading);
        Box::pin(sleep(CLOSE_TIMEOUT)).await;
    };
    tokio::select! {
        biased;
        () = std::future::poll_fn(|cx| driver.poll(cx, close_socket)) => {}
        () = cut_short => {}
    }
    presence.closed(id);
    // Closing with bytes unread would reset the connection, and the client might lose the close frame.
    let linger = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = Box::pin(timeout(CLOSE_TIMEOUT, linger)).await;
}

/// Moves bytes between the connection and the actor. It reads more only after all output is written
/// and all input is decoded, which limits what a client can make us buffer.
struct SocketDriver<'a, A> {
    actor: Pin<&'a mut A>,
    stream: &'a mut TcpStream,
    shared: &'a Shared,
    outbox: &'a Outbox,
    unsent: Bytes,
    /// The bytes read since the last whole frame. We count them because the decoder has no limit.
    undecoded_bytes: usize,
}

impl<A: Stream<Item = Result<Bytes, actix_web::Error>>> SocketDriver<'_, A> {
    fn poll(&mut self, cx: &mut Context<'_>, close_socket: impl Fn(CloseReason)) -> Poll<()> {
        loop {
            while !self.unsent.is_empty() {
                match ready!(Pin::new(&mut *self.stream).poll_write(cx, &self.unsent)) {
                    Ok(written @ 1..) => self.unsent.advance(written),
                    _ => return Poll::Ready(()),
                }
            }
            self.unsent = Bytes::new();
            match self.actor.as_mut().poll_next(cx) {
                Poll::Ready(Some(Ok(bytes))) => {
                    self.unsent = bytes;
                    // The count stays over the limit once it gets there. A message has been dropped
                    // by then, and sending a later one would leave a gap.
                    self.outbox
                        .queued_bytes
                        .update(|queued| if queued > MAX_QUEUED_BYTES { queued } else { 0 });
                    continue;
                }
                Poll::Ready(_) => return Poll::Ready(()),
                Poll::Pending => {}
            }
            if self.shared.has_decoded.take() {
                self.undecoded_bytes = 0;
                continue;
            }
            if self.undecoded_bytes > MAX_MESSAGE_BYTES + FRAME_HEADER_BYTES {
                close_socket(CloseReason::TooBig);
                return Poll::Pending;
            }
            ready!(self.outbox.poll_may_read(cx));
            let mut space = [std::mem::MaybeUninit::uninit(); 2048];
            let mut chunk = ReadBuf::uninit(&mut space);
            if ready!(Pin::new(&mut *self.stream).poll_read(cx, &mut chunk)).is_err()
                || chunk.filled().is_empty()
            {
                return Poll::Ready(());
            }
            self.undecoded_bytes += chunk.filled().len();
            self.shared.inbound.set(Bytes::copy_from_slice(chunk.filled()));
        }
    }
}
