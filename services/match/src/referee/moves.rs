//! Players' commands, and the deadlines that they race.

use picas_cluster::message::{Act, NOTICEABLE, ToPresence};
use picas_protocol::Failure;
use picas_rules::{Decision, Event, Millis, Refusal, Stamp};

use super::mail::{Received, Tray};
use super::{Referee, Round};
use crate::metrics;

/// A copy comes within one resend of its original, so few refusals lie between them.
const REFUSALS_KEPT: usize = 8;

impl Referee {
    /// `heard_until` is the instant up to which every command is known to have arrived. Nothing
    /// ends on a deadline without that.
    pub(super) fn judge_moves(
        &mut self,
        round: &mut Round,
        tray: &mut Tray,
        heard_until: Option<Millis>,
    ) {
        if heard_until.is_some() {
            tray.acts.make_contiguous().sort_by_key(|act| self.happened(act));
        }
        let passed = |referee: &Self| {
            let deadline = referee.history.state.next_deadline();
            deadline.filter(|deadline| heard_until.is_some_and(|until| deadline.at <= until))
        };
        while let Some(act) = tray.acts.pop_front() {
            let refusal = match self.judge(round, &act, tray) {
                Ok(Decision::Accepted(events)) => {
                    for event in events {
                        self.own_up_to_delay(round, &event);
                        self.record(round, event);
                    }
                    None
                }
                Ok(Decision::Repeat) => None,
                Ok(Decision::TooLate(outcome)) if passed(self).is_some() => {
                    self.record(round, Event::Ended(outcome));
                    Some(Refusal::MatchOver.into())
                }
                Ok(Decision::TooLate(_)) => return tray.acts.push_front(act),
                Ok(Decision::Refused(refusal)) => {
                    if self.refused.len() == REFUSALS_KEPT {
                        self.refused.pop_front();
                    }
                    self.refused.push_back((act.from, act.body.request, refusal.into()));
                    Some(refusal.into())
                }
                Err(failure) => Some(failure),
            };
            let answer = ToPresence::Acted { id: self.id, request: act.body.request, refusal };
            // A bot's move comes from this node, and needs no answer.
            round.answers.extend((act.from != self.node.id()).then_some((act.from, answer)));
        }
        if let Some(deadline) = passed(self) {
            metrics::OVERDUE.observe((round.now - deadline.at).duration().as_secs_f64());
            self.record(round, Event::Ended(deadline.outcome));
        }
    }

    /// A move carries its own clock, so a delay costs nothing. It is still told and counted as time
    /// given back, or an overloaded server would look well.
    fn own_up_to_delay(&mut self, round: &mut Round, event: &Event) {
        let (Event::Readied { seat, left, .. } | Event::Guessed { seat, left, .. }) = *event else {
            return;
        };
        let state = &self.history.state;
        let delay = left - state.clock_left(seat, round.now);
        if delay > NOTICEABLE && state.excuse(seat, round.now).is_none() {
            self.credit(round, seat, delay, round.cause_of_delay());
        }
    }

    fn judge(&self, round: &Round, act: &Received<Act>, tray: &Tray) -> Result<Decision, Failure> {
        let Act { request, player, ref action, .. } = act.body;
        if let Some((.., failure)) =
            self.refused.iter().find(|it| (it.0, it.1) == (act.from, request))
        {
            return Err(failure.clone());
        }
        let seat = self.history.seating.seat_of(player).ok_or_else(Failure::not_a_player)?;
        // A player who changed nodes has sent it twice, and the first copy has the truer stamp.
        let copies =
            tray.acts.iter().filter(|it| it.body.player == player && it.body.action == *action);
        let clock = copies
            .chain([act])
            .filter_map(|it| self.lived_clock(it.from, seat, it.body.reading))
            .max();
        let stamp = Stamp { now: round.now, happened: self.happened(act), clock };
        Ok(self.history.state.decide(seat, action, stamp))
    }

    fn happened(&self, act: &Received<Act>) -> Millis {
        // The act may have arrived before the match was taken up, and so before its anchor.
        let now = tokio::time::Instant::now();
        self.time_at(now) - (now - act.arrived).into() - act.body.held
    }
}
