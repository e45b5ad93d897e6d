//! The numbered batches between two nodes. A batch is a header line, then one message a line.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{BEAT, CUT_OFF_AFTER, NodeId, Progress};
use crate::record::is_default;

/// Raised only for a change that the release before can't read.
const FORMAT: u32 = 1;

/// Times are milliseconds on the sender's clock.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    v: u32,
    pub from: NodeId,
    /// The link's number, which grows whenever the sender starts a link anew, and the batch's.
    n: (u64, u64),
    /// The receiver only echoes it.
    pub sent: u64,
    /// The latest `sent` that the sender has had from the receiver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    echo: Option<u64>,
    /// How long ago the sender got that. A release that doesn't say answers within a beat.
    #[serde(default = "one_beat")]
    held: u64,
    /// For how long the sender may have known something of a player that it has yet to get across.
    #[serde(default, skip_serializing_if = "is_default")]
    behind: u64,
    /// The bits of the matches that are further behind, and by how much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delayed: Option<(u64, u64)>,
    /// The sender needs no batches in return.
    #[serde(default, skip_serializing_if = "is_default")]
    idle: bool,
    /// The sender joined, drained or left: read the membership record now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub moved: bool,
}

fn one_beat() -> u64 {
    millis(BEAT)
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

impl Header {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(line).ok().filter(|header| header.v == FORMAT)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    InOrder,
    /// The first batch that the peer has sent on this link.
    First,
    /// Batches before it are missing, or the peer had forgotten us.
    AfterGap,
    /// Late or repeated.
    Stale,
}

pub(super) struct Link {
    /// When this node started, from which its headers count.
    origin: Instant,
    next_out: (u64, u64),
    next_in: Option<(u64, u64)>,
    /// The `sent` of the peer's latest batch, and when that came.
    received: Option<(u64, Instant)>,
    pending: Vec<u8>,
    last_sent: Instant,
    /// When we last had a message for the peer, and when it last asked for batches in return.
    last_message: Option<Instant>,
    last_asked: Option<Instant>,
    /// Our last batch asked for batches in return.
    is_asking: bool,
    /// The service depends on hearing from this peer.
    pub is_watched: bool,
    /// See [`super::Node::confirm_until`].
    pub confirmed: Option<Progress>,
    /// When we sent the latest batch that the peer is known to have had.
    pub acknowledged: Instant,
    /// See [`super::Node::last_answered`].
    pub answered: Option<Progress>,
    /// How much longer the peer's latest batch was on its way than its fastest.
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

    /// Leaves a gap, so that the peer resyncs.
    pub fn skip(&mut self, now: Instant) {
        self.next_out.1 += 1;
        self.last_message = Some(now);
    }

    /// Whether an empty batch is due. A link is silent while neither side depends on it.
    pub fn needs_beat(&self, now: Instant) -> bool {
        // A peer whose batches are held up still needs ours, or it would take itself for unsubscribed.
        let is_asked = self.last_asked.is_some_and(|at| now - at < CUT_OFF_AFTER);
        // A peer can date our batches only against an earlier one, so its first gets one in return.
        let is_unanswered = self.received.is_some() && self.next_out.1 == 0;
        (is_asked || is_unanswered || self.is_asking || self.wants_answers())
            && now - self.last_sent >= BEAT / 2
    }

    /// After a message we go on until later batches are acknowledged, so that its loss is noticed.
    fn wants_answers(&self) -> bool {
        self.is_watched || self.last_message.is_some_and(|at| self.acknowledged < at + 2 * BEAT)
    }

    /// Makes the next batch of all that is pending.
    pub fn seal(&mut self, from: NodeId, moved: bool, now: Instant) -> Bytes {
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

    /// `own_lag` is how long this node's batches to itself may now take, which is all that can date a
    /// batch until the peer echoes ours. Echoes correct an estimate that is too high, but not one that is too low.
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
            // A little is forgiven, so that clocks which run at different rates don't add up to a delay.
            let (interval, expected) = (now - arrived, ms(header.sent.saturating_sub(sent)));
            self.age =
                (self.age + interval).saturating_sub(expected.saturating_add(interval / 2000));
        } else {
            self.age = own_lag;
        }
        if let Some(echo) = header.echo {
            // It can't have been sent before the batch that it echoes.
            self.acknowledged = self.origin + ms(echo).min(uptime);
            self.age = self.age.min((now - self.acknowledged).saturating_sub(ms(header.held)));
            let ago = |behind| now - self.age.saturating_add(ms(behind)).min(uptime);
            self.answered = Some(Progress {
                until: self.acknowledged.min(ago(header.behind)),
                delayed: header.delayed.map(|(bits, behind)| (bits, ago(behind))),
            });
        }
        // The service confirmed before it read this batch, which may bring old news.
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
        let batch = from.seal(NodeId::new(Role::Match, 1), false, at(to, sent));
        to.receive(&Header::parse(&batch).unwrap(), Duration::ZERO, at(to, arrived));
        millis(to.age)
    }

    #[test]
    fn a_first_batch_is_answered_once_so_that_the_delay_of_a_later_one_is_known() {
        let now = Instant::now();
        let (mut ours, mut theirs) = (Link::new(1, now, now), Link::new(1, now, now));
        pass(&mut ours, &mut theirs, 0, 0);
        assert!(theirs.needs_beat(at(&theirs, 200)));
        pass(&mut theirs, &mut ours, 200, 200);
        assert!(!theirs.needs_beat(at(&theirs, 1000)) && !ours.needs_beat(at(&ours, 1000)));
        assert_eq!(pass(&mut theirs, &mut ours, 10_000, 10_700), 694);
    }
}
