//! Asks presence nodes for fresh reports about one match, and waits for the answers. The referee
//! decides nothing while a probe is open.

use picas_cluster::NodeId;
use picas_rules::Millis;

use super::Environment;
use super::inbox::Inbox;

/// How long a presence node has to answer. Time in which this node is in an outage does not count.
pub const PROBE_TIMEOUT: Millis = Millis(3_000);

/// The timeout while an actor recovers its match. It is longer because a takeover probes for
/// thousands of matches at once, and dropping the players of a node that is only behind would add
/// to that node's load.
pub const RECOVERY_TIMEOUT: Millis = Millis(10_000);

/// The timeout when a player has connected or moved through another node. It is short because that
/// player is waiting to play.
pub const NEW_CONNECTION_TIMEOUT: Millis = Millis(500);

/// The least time before a lost request is sent again.
const REPEAT_AFTER: Millis = Millis(250);

/// A set of requests for reports, at most one for each presence node. It is finished when every
/// node has answered, died or timed out. Instants are on this node's clock.
pub struct Probe {
    /// Each request gets a new token, so that a late answer to an earlier request is not mistaken
    /// for its answer.
    last_token: u64,
    /// Set if the probe is about a deadline. Once it finishes, everything that happened before this
    /// instant has been reported.
    pub hears_until: Option<Millis>,
    /// We are still waiting for the directory lookup, which may name more nodes to ask.
    pub awaits_directory: bool,
    requests: Vec<ProbeRequest>,
}

/// A request to one presence node for a report.
struct ProbeRequest {
    node: NodeId,
    token: u64,
    asked: Millis,
    /// If set, any report sent at or after this instant counts as the answer, even without the
    /// token.
    since: Option<Millis>,
    timeout: Millis,
    last_sent: Option<Millis>,
    is_answered: bool,
}

impl Probe {
    pub fn new(random: u64) -> Self {
        Self {
            last_token: random,
            hears_until: None,
            awaits_directory: false,
            requests: Vec::new(),
        }
    }

    /// Asks a node, unless it has been asked at or after `since`.
    pub fn ask(&mut self, node: NodeId, since: Option<Millis>, now: Millis, timeout: Millis) {
        self.requests.retain(|request| request.node != node || Some(request.asked) >= since);
        if self.requests.iter().all(|request| request.node != node) {
            self.last_token = self.last_token.wrapping_add(1);
            self.requests.push(ProbeRequest {
                node,
                token: self.last_token,
                asked: now,
                since,
                timeout,
                last_sent: None,
                is_answered: false,
            });
        }
    }

    /// If `node` was asked and has not answered, returns when it was asked. This includes nodes
    /// that have died.
    pub fn silent_since(&self, node: NodeId) -> Option<Millis> {
        self.requests
            .iter()
            .find(|request| request.node == node && !request.is_answered)
            .map(|request| request.asked)
    }

    /// Matches the reports in the inbox to the requests, and calls `send` for each request that is
    /// due to be sent. Returns when to poll again, or `None` once the probe is finished.
    pub fn poll(
        &mut self,
        env: &dyn Environment,
        inbox: &mut Inbox,
        mut send: impl FnMut(NodeId, u64),
    ) -> Option<Millis> {
        let now = env.now();
        if let Some(listed) = inbox.listed.take() {
            self.awaits_directory = false;
            listed.into_iter().for_each(|node| self.ask(node, None, now, PROBE_TIMEOUT));
        }
        let mut wait = self.awaits_directory.then_some(REPEAT_AFTER);
        for request in &mut self.requests {
            let ProbeRequest { node, token, asked, since, timeout, last_sent, .. } = *request;
            request.is_answered |= inbox.reports.iter().any(|report| {
                let is_recent = since.is_some_and(|since| report.sent >= since);
                report.from == node && (report.body.probe == Some(token) || is_recent)
            });
            let left = timeout - (now - asked - env.downtime_since(asked));
            if request.is_answered || left <= Millis::ZERO || !env.is_alive(node) {
                continue;
            }
            // We repeat only once a later batch is acknowledged, which proves that the first was
            // lost.
            if last_sent
                .is_none_or(|sent| now - sent >= REPEAT_AFTER && env.has_received(node, sent))
            {
                send(node, token);
                request.last_sent = Some(now);
            }
            wait = Some(wait.unwrap_or(REPEAT_AFTER).min(left));
        }
        if wait.is_none() {
            // What a silent node said earlier may no longer be true.
            inbox.reports.retain(|report| self.silent_since(report.from).is_none());
            // `sent` is only an estimate, and is too early if the link seems slow. An answer can't
            // have been sent before the probe began, so we correct it.
            let was_asked = |node| self.requests.iter().any(|request| request.node == node);
            let answers = inbox.reports.iter_mut().filter(|report| was_asked(report.from));
            answers.for_each(|answer| {
                answer.sent = answer.sent.max(self.hears_until.unwrap_or(answer.sent))
            });
        }
        wait.map(|wait| now + wait)
    }
}
