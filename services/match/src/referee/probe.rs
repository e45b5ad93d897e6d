//! Questions to the presence nodes of one match's players. Nothing is decided while one is open.

use picas_cluster::NodeId;
use picas_rules::Millis;

use super::Environment;
use super::inbox::Inbox;

/// How long a node has to answer. Time in which this node is down does not count.
pub const PATIENCE: Millis = Millis(3_000);

/// The same when the match is new to its actor. A takeover asks about thousands of matches at once,
/// and dropping the players of a node that is merely behind would add to its work.
pub const RECOVERY_PATIENCE: Millis = Millis(10_000);

/// The same when a player has come in through another node, and is waiting to play.
pub const NEWCOMER_PATIENCE: Millis = Millis(500);

/// The pause before a question that was lost is sent again.
const REPEAT_AFTER: Millis = Millis(250);

/// Instants are on the node's clock.
pub struct Probe {
    /// Each question has a token of its own, so that a late answer to an earlier one is not taken for it.
    last_token: u64,
    /// If the probe is about a deadline: the instant before which everything must have been heard.
    pub hears_until: Option<Millis>,
    /// The directory has been asked for more nodes, and has not answered.
    pub awaits_directory: bool,
    questions: Vec<Question>,
}

struct Question {
    node: NodeId,
    token: u64,
    asked: Millis,
    /// If there is one, any report that was sent at or after it will do for an answer.
    since: Option<Millis>,
    patience: Millis,
    last_sent: Option<Millis>,
    is_answered: bool,
}

impl Probe {
    pub fn new(random: u64) -> Self {
        Self {
            last_token: random,
            hears_until: None,
            awaits_directory: false,
            questions: Vec::new(),
        }
    }

    /// Asks a node, unless it has been asked at or after `since`.
    pub fn ask(&mut self, node: NodeId, since: Option<Millis>, now: Millis, patience: Millis) {
        self.questions.retain(|question| question.node != node || Some(question.asked) >= since);
        if self.questions.iter().all(|question| question.node != node) {
            self.last_token = self.last_token.wrapping_add(1);
            self.questions.push(Question {
                node,
                token: self.last_token,
                asked: now,
                since,
                patience,
                last_sent: None,
                is_answered: false,
            });
        }
    }

    /// When the node was asked, if it has not answered. A dead one never does.
    pub fn silent_since(&self, node: NodeId) -> Option<Millis> {
        self.questions
            .iter()
            .find(|it| it.node == node && !it.is_answered)
            .map(|question| question.asked)
    }

    /// Takes in the answers, and calls `send` for each node that is to be asked now. Returns when to
    /// look again, or `None` once the probe is over.
    pub fn poll(
        &mut self,
        env: &dyn Environment,
        inbox: &mut Inbox,
        mut send: impl FnMut(NodeId, u64),
    ) -> Option<Millis> {
        let now = env.now();
        if let Some(listed) = inbox.listed.take() {
            self.awaits_directory = false;
            listed.into_iter().for_each(|node| self.ask(node, None, now, PATIENCE));
        }
        let mut wait = self.awaits_directory.then_some(REPEAT_AFTER);
        for question in &mut self.questions {
            let Question { node, token, asked, since, patience, last_sent, .. } = *question;
            question.is_answered |= inbox.reports.iter().any(|report| {
                let is_recent = since.is_some_and(|since| report.sent >= since);
                report.from == node && (report.body.probe == Some(token) || is_recent)
            });
            let left = patience - (now - asked - env.downtime_since(asked));
            if question.is_answered || left <= Millis::ZERO || !env.is_alive(node) {
                continue;
            }
            // We repeat only once a later batch is acknowledged, which proves that the first was lost.
            if last_sent
                .is_none_or(|sent| now - sent >= REPEAT_AFTER && env.has_received(node, sent))
            {
                send(node, token);
                question.last_sent = Some(now);
            }
            wait = Some(wait.unwrap_or(REPEAT_AFTER).min(left));
        }
        if wait.is_none() {
            // What a silent node said earlier may no longer be true.
            inbox.reports.retain(|report| self.silent_since(report.from).is_none());
            // An answer was sent after its question, however slow the link seems to be.
            let was_asked = |node| self.questions.iter().any(|question| question.node == node);
            let answers = inbox.reports.iter_mut().filter(|report| was_asked(report.from));
            answers.for_each(|answer| {
                answer.sent = answer.sent.max(self.hears_until.unwrap_or(answer.sent))
            });
        }
        wait.map(|wait| now + wait)
    }
}
