//! The numbered batches between two nodes. A batch is a header line, then one message a line.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::NodeId;

/// Raised only for a change that the release before can't read.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    v: u32,
    pub from: NodeId,
    /// The link's number, which grows whenever the sender starts a link anew, and the batch's.
    n: (u64, u64),
    /// Milliseconds on the sender's clock. The receiver only echoes it.
    pub sent: u64,
    /// The latest `sent` that the sender has had from the receiver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub echo: Option<u64>,
    /// The sender joined, drained or left: read the membership record now.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
}

impl Header {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(line).ok().filter(|header| header.v == FORMAT)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    InOrder,
    /// Batches before it are missing, or the peer had forgotten us.
    AfterGap,
    /// Late or repeated.
    Stale,
}

pub(super) struct Link {
    next_out: (u64, u64),
    next_in: Option<(u64, u64)>,
    peer_sent: Option<u64>,
    pending: Vec<u8>,
    pub last_sent: Instant,
    /// When we sent the latest batch that the peer is known to have had, and answered.
    pub in_touch: Instant,
}

impl Link {
    pub fn new(number: u64, now: Instant) -> Self {
        Self {
            next_out: (number, 0),
            next_in: None,
            peer_sent: None,
            pending: Vec::new(),
            last_sent: now,
            in_touch: now,
        }
    }

    pub fn push(&mut self, message: &impl Serialize) {
        self.pending.push(b'\n');
        serde_json::to_writer(&mut self.pending, message).expect("bus messages are plain data");
    }

    pub fn has_heard(&self) -> bool {
        self.next_in.is_some()
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// Leaves a gap, so that the peer resyncs.
    pub fn skip(&mut self) {
        self.next_out.1 += 1;
    }

    /// Makes the next batch of all that is pending. `uptime` is the sender's clock.
    pub fn seal(&mut self, from: NodeId, moved: bool, uptime: Duration, now: Instant) -> Bytes {
        let sent = uptime.as_millis() as u64;
        let header =
            Header { v: FORMAT, from, n: self.next_out, sent, echo: self.peer_sent, moved };
        let mut batch = Vec::with_capacity(128 + self.pending.len());
        serde_json::to_writer(&mut batch, &header).expect("a header is plain data");
        batch.append(&mut self.pending);
        self.next_out.1 += 1;
        self.last_sent = now;
        batch.into()
    }

    pub fn receive(&mut self, header: &Header) -> Arrival {
        let arrival = match self.next_in {
            Some(next) if header.n < next => return Arrival::Stale,
            Some(next) if header.n == next => Arrival::InOrder,
            _ => Arrival::AfterGap,
        };
        self.next_in = Some((header.n.0, header.n.1.saturating_add(1)));
        self.peer_sent = Some(header.sent);
        arrival
    }
}
