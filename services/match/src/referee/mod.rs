//! Decides what happens next in one match: whose command stands, who is here, and whose time it was.
//!
//! It never waits. The actor calls [`Referee::step`], stores what comes back, and only then lets it speak.

mod attendance;
mod inquiry;
mod mail;
mod moves;
mod take_up;

use std::collections::VecDeque;
use std::time::Duration;

use picas_cluster::log::History;
use picas_cluster::message::{
    Attendance, Query, Report, RequestId, Sight, Synced, ToLobby, ToPresence,
};
use picas_cluster::store::{EntryId, Head, Stored};
use picas_cluster::{Node, NodeId, Role};
use picas_protocol::{Failure, MatchId};
use picas_rules::{Announcement, BySeat, Cause, Event, Millis, News, Outcome, Seat};
use rand::RngExt;
use tokio::time::Instant;

use self::attendance::{Follower, Ledger};
use self::inquiry::{Inquiry, Purpose};
use self::mail::Received;
pub use self::mail::Tray;
use crate::bot::Prompt;
use crate::metrics;

/// How long after a deadline we ask about it. By then the player's own clock, which started a
/// little after ours, has run out too.
const DEADLINE_SLACK: Millis = Millis(50);

pub struct Referee {
    node: Node,
    id: MatchId,
    /// Runs ahead of the store only while a [`Commit`] is in flight.
    pub history: History,
    /// An instant, and the match's time then. `None` until the match is taken up.
    anchor: Option<(Instant, Millis)>,
    followers: Vec<Follower>,
    ledgers: BySeat<Ledger>,
    inquiry: Option<Inquiry>,
    /// The latest refusals, so that a late copy of a refused command isn't judged afresh.
    refused: VecDeque<(NodeId, RequestId, Failure)>,
    /// Some history that was acknowledged is not in the store.
    is_lost: bool,
}

/// What the actor does next.
pub enum Step {
    /// Store this, then call [`Referee::publish`].
    Commit(Box<Commit>),
    /// Someone has been told of an entry that we don't have: read the log again.
    Reload(Head),
    /// Nothing, until mail comes or this instant.
    Wait(Option<Instant>),
}

pub struct Commit {
    pub after: Option<Head>,
    pub entry: Stored,
    pub round: Round,
}

/// All that one step decides, at one instant.
pub struct Round {
    instant: Instant,
    now: Millis,
    began_at: Option<Head>,
    events: Vec<Event>,
    news: Vec<Announcement>,
    reports: Vec<(NodeId, Report)>,
    answers: Vec<(NodeId, ToPresence)>,
}

impl Round {
    fn cause_of_delay(&self) -> Cause {
        if self.events.first() == Some(&Event::Resumed) { Cause::Takeover } else { Cause::Stall }
    }
}

impl Referee {
    /// `listed` is the directory's word on each player, `others` are more nodes to ask, and
    /// `witnessed` are entries that were known to be stored before the log was read.
    pub fn new(
        node: Node,
        id: MatchId,
        history: History,
        listed: BySeat<Vec<NodeId>>,
        others: Vec<NodeId>,
        witnessed: &[Head],
    ) -> Self {
        let now = Instant::now();
        let is_live = history.state.outcome().is_none();
        let asked = listed.0.iter().flatten().copied().chain(others).collect();
        Self {
            inquiry: is_live.then(|| Inquiry::new(&node, Purpose::TakeUp, asked, now)),
            anchor: (!is_live).then_some((now, history.at)),
            is_lost: is_live && !witnessed.iter().all(|&head| history.contains(head)),
            ledgers: BySeat(listed.0.map(|listed| Ledger::new(listed, now))),
            followers: Vec::new(),
            refused: VecDeque::new(),
            node,
            id,
            history,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.history.state.outcome().is_some()
    }

    pub fn followers(&self) -> impl Iterator<Item = NodeId> {
        self.followers.iter().map(|follower| follower.node)
    }

    /// What the bot may know, if the match is waiting for it.
    pub fn bot_prompt(&self) -> Option<Prompt> {
        let History { seating, state, .. } = &self.history;
        let (seat, level) = seating.bot().filter(|&(seat, _)| state.awaits(seat))?;
        let view = state.view(Some(seat), self.time_at(Instant::now()));
        Some(Prompt { player: seating.players[seat].id, level, seat, view })
    }

    fn is_bot(&self, seat: Seat) -> bool {
        self.history.seating.players[seat].bot.is_some()
    }

    pub fn step(&mut self, tray: &mut Tray) -> Step {
        if !self.has_ended()
            && !self.is_lost
            && let Some(head) = tray.heads().find(|&head| !self.history.contains(head))
        {
            return Step::Reload(head);
        }
        let instant = Instant::now();
        self.answer_peeks(tray, instant);
        let mut concluded = None;
        let doubted = self.doubted_for_newcomers(tray);
        if self.inquiry.is_none() && !doubted.is_empty() {
            self.inquiry = Some(Inquiry::new(&self.node, Purpose::Newcomer, Vec::new(), instant));
        }
        if let Some(inquiry) = &mut self.inquiry {
            inquiry.include(doubted, instant);
            if !inquiry.pursue(
                &self.node,
                self.id,
                self.history.seating.player_ids(),
                tray,
                instant,
            ) {
                return Step::Wait(Some(inquiry.ask_at));
            }
            concluded = self.inquiry.take();
        }

        let mut round = match self.anchor {
            Some(_) => self.round(instant),
            None => self.take_up(tray, instant),
        };
        if self.is_lost && !self.has_ended() {
            tracing::error!(r#match = %self.id, node = %self.node.id(), "the store has lost part of this match's history");
            self.record(&mut round, Event::Ended(Outcome::ABORTED));
        }
        let heard_until = match concluded.as_ref().map(|inquiry| inquiry.purpose) {
            Some(Purpose::Deadline(until)) if self.node.is_door_open() => Some(until),
            _ => None,
        };
        let silent = concluded.map(|inquiry| inquiry.silent).unwrap_or_default();
        self.take_attendance(&mut round, tray, &silent, heard_until.is_some());
        self.judge_moves(&mut round, tray, heard_until);
        self.note_absences(&mut round);
        // An entry stores the time, and a later owner takes all that came before it to be made good.
        if !round.events.is_empty() && !self.has_ended() && !self.node.is_door_open() {
            self.make_good_outages(&mut round);
        }

        if !round.events.is_empty() || round.began_at.is_none() {
            return Step::Commit(self.commit(round));
        }
        self.publish(round);
        self.wait_or_ask(tray, instant)
    }

    /// The entry that stores the clocks, so that the next owner needs nobody's word for them.
    pub fn hand_over(&mut self) -> Option<Box<Commit>> {
        if self.anchor.is_none() || self.has_ended() || !self.node.is_door_open() {
            return None;
        }
        let mut round = self.round(Instant::now());
        self.make_good_outages(&mut round);
        self.make_good_silences(&mut round);
        self.record(&mut round, Event::HandedOver);
        Some(self.commit(round))
    }

    /// Tells everyone of a round whose events are stored.
    pub fn publish(&mut self, round: Round) {
        let Round { now, began_at, news, reports, answers, .. } = round;
        let Some(head) = self.history.head() else { return };
        if began_at != Some(head) {
            news.iter().for_each(|announcement| self.count(&announcement.news));
            let update = ToPresence::Update { id: self.id, head, now, news };
            self.followers.iter().for_each(|follower| self.node.send(follower.node, &update));
        }
        for (to, report) in reports.into_iter().filter(|(_, report)| report.version > 0) {
            let state = &self.history.state;
            let is_behind = report.seen.map(|seen| seen.head) != began_at || self.is_lost;
            let seats =
                Seat::BOTH.into_iter().filter(|&seat| report.seats[seat] != Attendance::Absent);
            let viewers = seats.map(Some).chain(report.spectators.then_some(None));
            let viewers = viewers.filter(|_| report.wants_views || is_behind);
            let synced = Synced {
                id: self.id,
                version: report.version,
                head,
                now,
                timing: state.timing(now),
                seating: self.history.seating.clone(),
                views: viewers.map(|viewer| state.view(viewer, now)).collect(),
            };
            self.node.send(to, &ToPresence::Synced(Box::new(synced)));
        }
        answers.iter().for_each(|(to, answer)| self.node.send(*to, answer));
    }

    fn round(&self, instant: Instant) -> Round {
        Round {
            instant,
            now: self.time_at(instant),
            began_at: self.history.head(),
            events: Vec::new(),
            news: Vec::new(),
            reports: Vec::new(),
            answers: Vec::new(),
        }
    }

    fn time_at(&self, instant: Instant) -> Millis {
        let since = |(anchor, time): (Instant, Millis)| time + (instant - anchor).into();
        self.anchor.map_or(self.history.at, since)
    }

    fn record(&mut self, round: &mut Round, event: Event) {
        let state = &mut self.history.state;
        state.apply(round.now, &event).expect("the referee decides only what the rules allow");
        round.news.extend(state.announce(&event, round.now));
        round.events.push(event);
    }

    fn commit(&mut self, mut round: Round) -> Box<Commit> {
        let id = EntryId(self.node.rng().random());
        let entry = self.history.extend(id, round.now, std::mem::take(&mut round.events));
        Box::new(Commit { after: round.began_at, entry, round })
    }

    /// Nothing is left to decide: waits for the next deadline, or asks about one that has come.
    fn wait_or_ask(&mut self, tray: &mut Tray, instant: Instant) -> Step {
        let (state, now) = (&self.history.state, self.time_at(instant));
        // While nobody could come in, no time is up. We are woken when that changes.
        let Some(deadline) = state.next_deadline().filter(|_| self.node.is_door_open()) else {
            return Step::Wait(None);
        };
        // A command is left in the tray only if it seems to have come too late.
        if deadline.at + DEADLINE_SLACK > now && tray.acts.is_empty() {
            let due = deadline.at + DEADLINE_SLACK;
            let due = state.next_excuse_end().map_or(due, |end| end.min(due));
            return Step::Wait(Some(
                instant + (due - now).duration().max(Duration::from_millis(1)),
            ));
        }
        // Someone who is away may be coming in through any node.
        let asked = match Seat::BOTH.into_iter().all(|seat| self.is_held(seat) || self.is_bot(seat))
        {
            true => Seat::BOTH.into_iter().flat_map(|seat| self.holders(seat)).collect(),
            false => self.node.alive(Role::Presence),
        };
        self.inquiry = Some(Inquiry::new(&self.node, Purpose::Deadline(now), asked, instant));
        Step::Wait(Some(instant))
    }

    fn answer_peeks(&self, tray: &mut Tray, instant: Instant) {
        if self.anchor.is_none() {
            return;
        }
        let History { state, seating, .. } = &self.history;
        for Received { from: to, body: (request, query), .. } in tray.peeks.drain(..) {
            let sight = match query {
                Query::View => {
                    let view = Box::new(state.view(None, self.time_at(instant)));
                    Sight::View { seating: Box::new(seating.clone()), view }
                }
                Query::Rows { seat, from } => Sight::rows(state, seat, from),
            };
            self.node.send(to, &ToLobby::Peeked { request, sight: Some(Box::new(sight)) });
        }
    }

    fn count(&self, news: &News) {
        match *news {
            News::Guessed { .. } => metrics::GUESSES.inc(),
            News::Credit { seat, ms, cause } => {
                metrics::CREDITED
                    .with_label_values(&[cause.name()])
                    .inc_by(ms.duration().as_secs_f64());
                let player = self.history.seating.players[seat].id;
                tracing::debug!(r#match = %self.id, %player, node = %self.node.id(), ms = ms.0, cause = cause.name(), "time given back");
            }
            News::Ended { outcome, .. } => {
                metrics::ENDED.with_label_values(&[outcome.reason.name()]).inc();
                let winner =
                    outcome.winner.map(|seat| self.history.seating.players[seat].id.as_str());
                tracing::info!(r#match = %self.id, winner, node = %self.node.id(), reason = outcome.reason.name(), "match ended");
            }
            _ => {}
        }
    }
}
