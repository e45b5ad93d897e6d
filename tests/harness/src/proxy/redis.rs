//! Holds, drops and delays the traffic between one process and Redis.
//!
//! The proxy listens on every server's port at another loopback address, and writes that address
//! into Redis's replies. A client of Sentinel or Redis Cluster therefore cannot bypass it.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::watch;

use super::{Protocol, Proxy, delay};
use crate::wait::eventually;

const REDIS_HOST: &str = "127.0.0.1";

/// A lobby names this table only in the write that starts a match.
const MATCH_START: &str = ":table:starting";

/// A fault that happens once, when a certain message passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OneShotFault {
    /// Drops the write that starts a match, and all that follows.
    CutBeforeMatchStart,
    /// Delivers that write, and drops all that follows.
    CutAfterMatchStart,
    /// Holds that write, and all that follows.
    HoldMatchStart,
    /// Drops a batch that announces the end of a match.
    DropMatchEnd,
}

pub type RedisProxy = Proxy<Resp>;

/// The Redis protocol, with the faults that are in effect.
pub struct Resp {
    host: String,
    is_held: watch::Sender<bool>,
    faults: Mutex<Faults>,
}

/// Connections are numbered from 0 as they are made.
#[derive(Default)]
struct Faults {
    connections: u64,
    /// Connections with a lower number pass nothing.
    cut_below: u64,
    /// Connections with a lower number pass no pub/sub message.
    unsubscribed_below: u64,
    pending: Option<OneShotFault>,
    reply_delay: Duration,
    message_delay: Duration,
}

impl RedisProxy {
    pub fn start(ports: &[u16]) -> Self {
        // Each host is as long as the real one, so that no length in a reply changes.
        let mut hosts = (10..100).map(|number| format!("127.{}.{}.1", number / 10, number % 10));
        let bind_all = |host: String| {
            let route = |&port: &u16| {
                let server = SocketAddr::new(REDIS_HOST.parse().unwrap(), port);
                Some((TcpListener::bind((&*host, port)).ok()?, vec![server]))
            };
            Some((ports.iter().map(route).collect::<Option<Vec<_>>>()?, host))
        };
        let (routes, host) = hosts.find_map(bind_all).expect("all of 127/8, as on Linux");
        Self::listen(
            routes,
            Resp { host, is_held: watch::Sender::new(false), faults: Mutex::default() },
        )
    }

    /// Turns Redis's URL into one that leads through this proxy.
    pub fn divert(&self, url: &str) -> String {
        url.replace(REDIS_HOST, &self.protocol.host)
    }

    /// From now on nothing passes and nothing is closed, as in a network partition.
    pub fn hold(&self) {
        self.protocol.is_held.send_replace(true);
    }

    /// Delivers what was held, and lets new connections work.
    pub fn restore(&self) {
        self.protocol.is_held.send_replace(false);
        let mut faults = self.protocol.faults();
        faults.cut_below = faults.cut_below.min(faults.connections);
    }

    /// The present subscriptions stay open, but never deliver a message again.
    pub fn lose_subscriptions(&self) {
        let mut faults = self.protocol.faults();
        faults.unsubscribed_below = faults.connections;
    }

    /// From now on, Redis's replies and its pub/sub messages arrive this much later.
    pub fn delay(&self, replies: Duration, messages: Duration) {
        let mut faults = self.protocol.faults();
        (faults.reply_delay, faults.message_delay) = (replies, messages);
    }

    /// Waits until the fault has happened.
    pub async fn inject_once(&self, fault: OneShotFault) {
        self.protocol.faults().pending = Some(fault);
        let has_happened = async || self.protocol.faults().pending.is_none().then_some(());
        eventually("the proxy's fault to happen", has_happened).await;
    }
}

impl Protocol for Resp {
    async fn relay(&self, client: TcpStream, server: TcpStream) -> io::Result<()> {
        let number = {
            let mut faults = self.faults();
            faults.connections += 1;
            faults.connections - 1
        };
        let ((from_client, mut to_client), (from_server, to_server)) =
            (client.into_split(), server.into_split());
        let (queue, mut due) = delay::queue::<Vec<u8>>();
        let deliver = async move {
            while let Some(bytes) = due.next().await {
                to_client.write_all(&bytes).await?;
            }
            Ok(())
        };
        // Each direction runs to its own end, because a held command must arrive even if its sender
        // has closed the connection.
        let (commands, replies, delivered) = tokio::join!(
            self.forward_commands(from_client, to_server, number),
            self.forward_replies(from_server, queue, number),
            deliver
        );
        commands.and(replies).and(delivered)
    }
}

impl Resp {
    async fn forward_commands(
        &self,
        mut from: OwnedReadHalf,
        mut to: OwnedWriteHalf,
        number: u64,
    ) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from.read_buf(&mut bytes).await? > 0 {
            let passes = self.passes_commands(&bytes, number);
            self.await_release().await;
            if passes {
                to.write_all(&bytes).await?;
            }
            bytes.clear();
        }
        Ok(())
    }

    fn passes_commands(&self, bytes: &[u8], number: u64) -> bool {
        let mut faults = self.faults();
        if number < faults.cut_below {
            return false;
        }
        let is_due = |fault: &mut OneShotFault| {
            *fault != OneShotFault::DropMatchEnd && find(bytes, MATCH_START).is_some()
        };
        let fault = faults.pending.take_if(is_due);
        match fault {
            Some(OneShotFault::HoldMatchStart) => _ = self.is_held.send_replace(true),
            Some(_) => faults.cut_below = u64::MAX,
            None => {}
        }
        fault != Some(OneShotFault::CutBeforeMatchStart)
    }

    async fn forward_replies(
        &self,
        mut from: OwnedReadHalf,
        to: delay::Sender<Vec<u8>>,
        number: u64,
    ) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from.read_buf(&mut bytes).await? > 0 {
            self.await_release().await;
            let (mut passed, delay) = self.faults().take_replies(&mut bytes, number);
            let mut done = 0;
            while let Some(at) = find(&passed[done..], REDIS_HOST) {
                done += at + REDIS_HOST.len();
                passed[done - REDIS_HOST.len()..done].copy_from_slice(self.host.as_bytes());
            }
            to.send(passed, delay).await?;
        }
        Ok(())
    }

    async fn await_release(&self) {
        let _ = self.is_held.subscribe().wait_for(|is_held| !is_held).await;
    }

    fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap()
    }
}

impl Faults {
    /// Takes every complete piece out of `bytes`. Returns those that pass, and their delay.
    fn take_replies(&mut self, bytes: &mut Vec<u8>, number: u64) -> (Vec<u8>, Duration) {
        let (mut rest, mut passed, mut delay) = (&bytes[..], Vec::new(), self.reply_delay);
        while let Some(length) = first_piece(rest) {
            let piece;
            (piece, rest) = rest.split_at(length);
            delay = if piece.starts_with(PUSH) { self.message_delay } else { delay };
            if !self.drops(piece, number) {
                passed.extend_from_slice(piece);
            }
        }
        bytes.drain(..bytes.len() - rest.len());
        (passed, delay)
    }

    fn drops(&mut self, piece: &[u8], number: u64) -> bool {
        let has = |text| find(piece, text).is_some();
        let is_push = piece.starts_with(PUSH);
        let is_due = |fault: &mut OneShotFault| {
            *fault == OneShotFault::DropMatchEnd
                && is_push
                && has("\"update\"")
                && has("\"cracked\"")
        };
        self.pending.take_if(is_due).is_some()
            || number < self.cut_below
            || is_push && number < self.unsubscribed_below
    }
}

/// Begins a pub/sub message in RESP3: its kind, its channel and its payload follow.
const PUSH: &[u8] = b">3\r\n";

/// Returns the length of the first piece, if all of it has arrived. A piece is a pub/sub message,
/// or else one line.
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
