//! The protocol between two nodes on the bus.
//!
//! Messages travel in batches. A batch is a JSON header line followed by one JSON message per line.
//! Batches are numbered so that the receiver can detect a loss, and each header echoes the peer's
//! latest timestamp, which acknowledges that batch and lets the peer estimate delay.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{CUT_OFF_AFTER, HEARTBEAT_INTERVAL, NodeId, Progress};
use crate::record::is_default;

/// The version of the batch format. Raise it only for a change that the previous release cannot
/// read.
const FORMAT: u32 = 1;

/// The first line of a batch. All times are in milliseconds.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    v: u32,
    pub from: NodeId,
    /// The sequence number, as (link number, batch number). The link number increases whenever the
    /// sender recreates the link, so the pair always increases.
    n: (u64, u64),
    /// When the batch was sent, counted from the sender's start. The receiver echoes it and
    /// compares it with earlier values, but never with its own clock.
    pub sent: u64,
    /// The `sent` value of the latest batch that the sender has received from the receiver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    echo: Option<u64>,
    /// How long ago the sender received the echoed batch. Older releases omit this field; they
    /// answer within one beat, so that is the default.
    #[serde(default = "one_beat")]
    held: u64,
    /// How far the sender's [`Progress`] is behind the time of sending. The sender may have news
    /// about a player from this period that it has not delivered yet.
    #[serde(default, skip_serializing_if = "is_default")]
    behind: u64,
    /// A Bloom filter of the matches that are further behind than `behind`, and how far behind the
    /// worst of them is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delayed: Option<(u64, u64)>,
    /// True if the sender does not need keep-alive batches in return.
    #[serde(default, skip_serializing_if = "is_default")]
    idle: bool,
    /// True if the sender has just joined, begun to drain or left. The receiver should read the
    /// membership table at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub moved: bool,
}

fn one_beat() -> u64 {
    millis(HEARTBEAT_INTERVAL)
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

impl Header {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(line).ok().filter(|header| header.v == FORMAT)
    }
}

/// How a received batch's sequence number relates to those received before it.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    InOrder,
    /// The first batch that the peer has sent on this link.
    First,
    /// Earlier batches are missing, or one side has recreated the link.
    AfterGap,
    /// The batch is a duplicate or was overtaken by a later one, and must be ignored.
    Stale,
}

/// This node's state for exchanging batches with one peer: sequence numbers, unsent messages,
/// acknowledgements and the estimated delay.
pub(super) struct Link {
    /// When this node started. The timestamps in its headers count from this instant.
    origin: Instant,
    next_out: (u64, u64),
    next_in: Option<(u64, u64)>,
    /// The `sent` value of the peer's latest batch, and when that batch arrived.
    received: Option<(u64, Instant)>,
    pending: Vec<u8>,
    last_sent: Instant,
    /// When we last queued a message for the peer.
    last_message: Option<Instant>,
    /// When the peer's latest batch arrived, if that batch asked for keep-alives in return.
    last_asked: Option<Instant>,
    /// Whether our last batch asked for keep-alives in return.
    is_asking: bool,
    /// Whether the service depends on hearing from this peer. See [`super::Node::watch_peers`].
    pub is_watched: bool,
    /// The progress that we report to the peer. See [`super::Node::confirm_until`].
    pub confirmed: Option<Progress>,
    /// When we sent the latest batch that the peer has acknowledged.
    pub acknowledged: Instant,
    /// The progress that the peer has reported to us. See [`super::Node::last_answered`].
    pub answered: Option<Progress>,
    /// The estimated delay of the peer's latest batch: how much longer it took than the fastest
    /// batches on this link.
    pub age: Duration,
}

impl Link {
    pub fn new(number: u64, origin: Instant, now: Instant) -> Self {
        Self {
            origin,
            next_out: (number, 0),
            next_in: None,
            received: None,
            pending: Vec::new(),
            last_sent: now,
            last_message: None,
            last_asked: None,
            is_asking: false,
            is_watched: false,
            confirmed: None,
            acknowledged: now,
            answered: None,
            age: Duration::ZERO,
        }
    }

    pub fn push(&mut self, message: &impl Serialize, now: Instant) {
        self.last_message = Some(now);
        self.pending.push(b'\n');
        serde_json::to_writer(&mut self.pending, message).expect("bus messages are plain data");
    }

    /// When the peer's latest batch came.
    pub fn heard(&self) -> Option<Instant> {
        self.received.map(|(_, at)| at)
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// Skips a sequence number, so that the peer sees a gap and resyncs.
    pub fn skip(&mut self, now: Instant) {
        self.next_out.1 += 1;
        self.last_message = Some(now);
    }

    /// Whether an empty keep-alive batch is due. A link sends none while neither side depends on
    /// it.
    pub fn needs_keepalive(&self, now: Instant) -> bool {
        // Keep sending for a while after the peer's last request. Its batches may only be delayed,
        // and without ours it would conclude that it is no longer receiving.
        let is_asked = self.last_asked.is_some_and(|at| now - at < CUT_OFF_AFTER);
        // Always reply to a peer's first batch. The peer estimates the delay of each of our batches
        // by comparison with an earlier one, so it needs one to start from.
        let is_unanswered = self.received.is_some() && self.next_out.1 == 0;
        (is_asked || is_unanswered || self.is_asking || self.wants_answers())
            && now - self.last_sent >= HEARTBEAT_INTERVAL / 2
    }

    /// Whether we need batches from the peer. After sending a message, we keep exchanging batches
    /// until later ones are acknowledged, so that the loss of the message would show as a gap.
    fn wants_answers(&self) -> bool {
        self.is_watched
            || self.last_message.is_some_and(|at| self.acknowledged < at + 2 * HEARTBEAT_INTERVAL)
    }

    /// Builds the next batch from a new header and all the pending messages.
    pub fn build_batch(&mut self, from: NodeId, moved: bool, now: Instant) -> Bytes {
        self.is_asking = self.wants_answers();
        let header = Header {
            v: FORMAT,
            from,
            n: self.next_out,
            sent: millis(now - self.origin),
            echo: self.received.map(|(sent, _)| sent),
            held: self.heard().map_or(0, |at| millis(now - at)),
            behind: self.confirmed.map_or(0, |progress| millis(now - progress.until)),
            delayed: self
                .confirmed
                .and_then(|progress| progress.delayed)
                .map(|(bits, since)| (bits, millis(now - since))),
            idle: !self.is_asking,
            moved,
        };
        let mut batch = Vec::with_capacity(160 + self.pending.len());
        serde_json::to_writer(&mut batch, &header).expect("a header is plain data");
        batch.append(&mut self.pending);
        self.next_out.1 += 1;
        self.last_sent = now;
        batch.into()
    }

    /// Processes the header of a received batch, and updates the delay estimate and the
    /// acknowledgements.
    ///
    /// `own_lag` is the current delay of the batches that this node sends to itself. It serves as
    /// the estimate until the peer echoes one of our batches. An echo gives an upper bound on the
    /// delay, so it can correct an estimate that is too high but not one that is too low.
    pub fn receive(&mut self, header: &Header, own_lag: Duration, now: Instant) -> Arrival {
        let arrival = match self.next_in {
            Some(next) if header.n < next => return Arrival::Stale,
            Some(next) if header.n == next => Arrival::InOrder,
            None if header.n.1 == 0 => Arrival::First,
            _ => Arrival::AfterGap,
        };
        self.next_in = Some((header.n.0, header.n.1.saturating_add(1)));
        self.last_asked = (!header.idle).then_some(now);
        let (uptime, ms) = (now - self.origin, Duration::from_millis);
        let last = self.received.replace((header.sent, now));
        if let Some((sent, arrived)) = last.filter(|_| header.echo.is_some()) {
            // The delay grew by however much the interval between arrivals exceeds the interval
            // between sends. Subtract 0.05%, so that drift between the two clocks does not
            // accumulate as delay.
            let (interval, expected) = (now - arrived, ms(header.sent.saturating_sub(sent)));
            self.age =
                (self.age + interval).saturating_sub(expected.saturating_add(interval / 2000));
        } else {
            self.age = own_lag;
        }
        if let Some(echo) = header.echo {
            // The peer sent this batch after it received the one that it echoes, so the round trip,
            // less the time that the peer held the echo, bounds the delay.
            self.acknowledged = self.origin + ms(echo).min(uptime);
            self.age = self.age.min((now - self.acknowledged).saturating_sub(ms(header.held)));
            let ago = |behind| now - self.age.saturating_add(ms(behind)).min(uptime);
            self.answered = Some(Progress {
                until: self.acknowledged.min(ago(header.behind)),
                delayed: header.delayed.map(|(bits, behind)| (bits, ago(behind))),
            });
        }
        // The service set its progress before it saw this batch. A delayed batch may concern an
        // earlier time, so move the progress back to when the batch was sent.
        if let Some(progress) = &mut self.confirmed {
            progress.until = progress.until.min(now - self.age.min(uptime));
        }
        arrival
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Role;

    fn at(link: &Link, ms: u64) -> Instant {
        link.origin + Duration::from_millis(ms)
    }

    /// Sends an empty batch, and returns the age in milliseconds that the receiver gives it.
    fn pass(from: &mut Link, to: &mut Link, sent: u64, arrived: u64) -> u64 {
        let batch = from.build_batch(NodeId::new(Role::Match, 1), false, at(to, sent));
        to.receive(&Header::parse(&batch).unwrap(), Duration::ZERO, at(to, arrived));
        millis(to.age)
    }

    #[test]
    fn a_first_batch_is_answered_once_so_that_the_delay_of_a_later_one_is_known() {
        let now = Instant::now();
        let (mut ours, mut theirs) = (Link::new(1, now, now), Link::new(1, now, now));
        pass(&mut ours, &mut theirs, 0, 0);
        assert!(theirs.needs_keepalive(at(&theirs, 200)));
        pass(&mut theirs, &mut ours, 200, 200);
        assert!(
            !theirs.needs_keepalive(at(&theirs, 1000)) && !ours.needs_keepalive(at(&ours, 1000))
        );
        assert_eq!(pass(&mut theirs, &mut ours, 10_000, 10_700), 694);
    }
}
