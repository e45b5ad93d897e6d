//! The network between one process and Redis.
//!
//! It listens on every server's port at another loopback address, and writes that address into
//! Redis's answers. So a client of Sentinel or Redis Cluster can't find a way around it.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use picas_system_tests::eventually;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

const REDIS_HOST: &str = "127.0.0.1";

/// A lobby names this table only in the write that starts a match.
const SEATING: &str = ":table:starting";

/// How many reads of one connection may be on their way. Past that, Redis has to wait.
const READS_DELAYED: usize = 4096;

/// What the network does once, at the right moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trap {
    /// Loses the write that starts a match, and all that follows.
    SeverBeforeSeating,
    /// Delivers that write, and loses all that follows.
    SeverAfterSeating,
    /// Holds that write, and all that follows.
    HoldSeating,
    /// Loses a batch that tells of a match's end.
    LoseAnEnd,
}

pub struct Proxy {
    wire: Rc<Wire>,
    _listeners: JoinSet<()>,
}

/// Connections are numbered as they are made.
struct Wire {
    host: String,
    made: Cell<u64>,
    is_held: watch::Sender<bool>,
    severed_below: Cell<u64>,
    unsubscribed_below: Cell<u64>,
    trap: Cell<Option<Trap>>,
    /// Of answers, and of pub/sub messages.
    delays: Cell<(Duration, Duration)>,
}

impl Proxy {
    pub fn start(ports: &[u16]) -> Self {
        // As long as the real one, so that no length in an answer changes.
        let hosts = (10..100).map(|number| format!("127.{}.{}.1", number / 10, number % 10));
        let bind_all = |host: String| {
            let bound = ports.iter().map(|&port| std::net::TcpListener::bind((&*host, port)));
            Some((bound.collect::<Result<Vec<_>, _>>().ok()?, host))
        };
        let (bound, host) =
            hosts.into_iter().find_map(bind_all).expect("all of 127/8, as on Linux");
        let (made, severed_below, unsubscribed_below, trap, delays) = Default::default();
        let is_held = watch::Sender::new(false);
        let wire =
            Rc::new(Wire { host, made, is_held, severed_below, unsubscribed_below, trap, delays });
        let mut listeners = JoinSet::new();
        for listener in bound {
            listener.set_nonblocking(true).unwrap();
            listeners.spawn_local(wire.clone().listen(TcpListener::from_std(listener).unwrap()));
        }
        Self { wire, _listeners: listeners }
    }

    pub fn divert(&self, url: &str) -> String {
        url.replace(REDIS_HOST, &self.wire.host)
    }

    /// Nothing passes and nothing is closed, as in a partition.
    pub fn hold(&self) {
        self.wire.is_held.send_replace(true);
    }

    /// What was held arrives, and new connections work.
    pub fn restore(&self) {
        self.wire.is_held.send_replace(false);
        self.wire.severed_below.update(|below| below.min(self.wire.made.get()));
    }

    /// The present subscriptions stay open, and never deliver again.
    pub fn lose_subscriptions(&self) {
        self.wire.unsubscribed_below.set(self.wire.made.get());
    }

    /// From now on, Redis's answers and its pub/sub messages arrive this much later.
    pub fn delay(&self, answers: Duration, messages: Duration) {
        self.wire.delays.set((answers, messages));
    }

    /// Sets a trap, and waits until it has sprung.
    pub async fn trigger(&self, trap: Trap) {
        self.wire.trap.set(Some(trap));
        eventually("the trap to spring", async || self.wire.trap.get().is_none().then_some(()))
            .await;
    }
}

impl Wire {
    async fn listen(self: Rc<Self>, listener: TcpListener) {
        let port = listener.local_addr().unwrap().port();
        let mut connections = JoinSet::new();
        while let Ok((client, _)) = listener.accept().await {
            while connections.try_join_next().is_some() {}
            let number = self.made.replace(self.made.get() + 1);
            connections.spawn_local(self.clone().carry(client, port, number));
        }
    }

    async fn carry(self: Rc<Self>, client: TcpStream, port: u16, number: u64) -> io::Result<()> {
        let server = TcpStream::connect((REDIS_HOST, port)).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((from_client, to_client), (from_server, to_server)) =
            (client.into_split(), server.into_split());
        // Neither waits for the other: a held command must arrive even if its sender has hung up.
        let (read, due) = mpsc::channel(READS_DELAYED);
        let (up, down, delivered) = tokio::join!(
            self.carry_commands(from_client, to_server, number),
            self.carry_answers(from_server, read, number),
            deliver(due, to_client)
        );
        up.and(down).and(delivered)
    }

    async fn carry_commands(
        &self,
        mut from: OwnedReadHalf,
        mut to: OwnedWriteHalf,
        number: u64,
    ) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from.read_buf(&mut bytes).await? > 0 {
            let mut passes = number >= self.severed_below.get();
            let trap = self.trap.get().filter(|&trap| trap != Trap::LoseAnEnd);
            if let Some(trap) = trap.filter(|_| passes && find(&bytes, SEATING).is_some()) {
                self.trap.set(None);
                passes = trap != Trap::SeverBeforeSeating;
                match trap {
                    Trap::HoldSeating => _ = self.is_held.send_replace(true),
                    _ => self.severed_below.set(u64::MAX),
                }
            }
            self.await_passage().await;
            if passes {
                to.write_all(&bytes).await?;
            }
            bytes.clear();
        }
        Ok(())
    }

    async fn carry_answers(
        &self,
        mut from: OwnedReadHalf,
        to: mpsc::Sender<(Instant, Vec<u8>)>,
        number: u64,
    ) -> io::Result<()> {
        let (mut bytes, mut passed) = (Vec::with_capacity(1 << 16), Vec::new());
        while from.read_buf(&mut bytes).await? > 0 {
            self.await_passage().await;
            let (of_answers, of_messages) = self.delays.get();
            let (mut rest, mut delay) = (&bytes[..], of_answers);
            while let Some(length) = first_piece(rest) {
                let piece;
                (piece, rest) = rest.split_at(length);
                delay = if piece.starts_with(PUSH) { of_messages } else { delay };
                if !self.loses(piece, number) {
                    passed.extend_from_slice(piece);
                }
            }
            bytes.drain(..bytes.len() - rest.len());
            let mut done = 0;
            while let Some(at) = find(&passed[done..], REDIS_HOST) {
                done += at + REDIS_HOST.len();
                passed[done - REDIS_HOST.len()..done].copy_from_slice(self.host.as_bytes());
            }
            let answers = (Instant::now() + delay, std::mem::take(&mut passed));
            to.send(answers).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(())
    }

    fn loses(&self, piece: &[u8], number: u64) -> bool {
        let has = |text| find(piece, text).is_some();
        let is_push = piece.starts_with(PUSH);
        if is_push
            && self.trap.get() == Some(Trap::LoseAnEnd)
            && has("\"update\"")
            && has("\"cracked\"")
        {
            self.trap.set(None);
            return true;
        }
        number < self.severed_below.get() || is_push && number < self.unsubscribed_below.get()
    }

    async fn await_passage(&self) {
        let _ = self.is_held.subscribe().wait_for(|is_held| !is_held).await;
    }
}

/// Writes each piece when it is due.
async fn deliver(
    mut pieces: mpsc::Receiver<(Instant, Vec<u8>)>,
    mut to: OwnedWriteHalf,
) -> io::Result<()> {
    while let Some((due, bytes)) = pieces.recv().await {
        if due > Instant::now() {
            sleep_until(due).await;
        }
        to.write_all(&bytes).await?;
    }
    Ok(())
}

/// Begins a pub/sub message in RESP3: its kind, its channel and its payload follow.
const PUSH: &[u8] = b">3\r\n";

/// The length of the pub/sub message, or else the line, with which the bytes begin, if it is whole.
fn first_piece(bytes: &[u8]) -> Option<usize> {
    let line_end = |from: usize| Some(from + find(bytes.get(from..)?, "\r\n")? + 2);
    let mut end = line_end(0)?;
    for _ in 0..if bytes.starts_with(PUSH) { 3 } else { 0 } {
        let start = end;
        end = line_end(start)?;
        if let Some(length) = bytes[start..end - 2].strip_prefix(b"$") {
            end += str::from_utf8(length).ok()?.parse::<usize>().ok()? + 2;
        }
    }
    (end <= bytes.len()).then_some(end)
}

fn find(bytes: &[u8], text: &str) -> Option<usize> {
    bytes.windows(text.len()).position(|window| window == text.as_bytes())
}
