//! Accepts or refuses the players' commands, and ends the match if a deadline came first.

use picas_protocol::Failure;
use picas_rules::{ActionError, ActionTime, Decision, Event, Millis, Seat};
use picas_schema::message::{NOTICEABLE, PlayerCommand, ToPresence};

use super::inbox::{Inbox, Received};
use super::{Referee, Round};

/// How many refusals we remember. A duplicate arrives within one resend interval of the original,
/// so a few are enough.
const REFUSALS_KEPT: usize = 8;

impl Referee {
    /// Decides each command in the inbox. `heard_until` is the instant up to which a probe has
    /// confirmed that all commands have arrived. The match ends on a deadline only if that deadline
    /// is no later.
    pub(super) fn judge_moves(
        &mut self,
        round: &mut Round,
        inbox: &mut Inbox,
        heard_until: Option<Millis>,
    ) {
        // A command that came in time must not wait behind one that seems to be too late.
        if self.history.state.next_deadline().is_some_and(|deadline| deadline.at <= round.now) {
            inbox.commands.make_contiguous().sort_by_key(|command| self.happened(command));
        }
        let passed = |referee: &Self| {
            let deadline = referee.history.state.next_deadline();
            deadline.filter(|deadline| heard_until.is_some_and(|until| deadline.at <= until))
        };
        while let Some(command) = inbox.commands.pop_front() {
            let refusal = match self.judge(round, &command, inbox) {
                Ok(Decision::Accepted(events)) => {
                    for event in events {
                        self.announce_delay(round, &event);
                        self.apply(round, event);
                    }
                    if let Some(origin) = command.body.origin.clone() {
                        round.outcome.guess = Some((origin, round.env.now() - command.arrived));
                    }
                    None
                }
                Ok(Decision::Repeat) => None,
                Ok(Decision::TooLate(outcome)) if passed(self).is_some() => {
                    self.apply(round, Event::Ended(outcome));
                    Some(ActionError::MatchOver.into())
                }
                Ok(Decision::TooLate(_)) => return inbox.commands.push_front(command),
                Ok(Decision::Refused(refusal)) => {
                    if self.refused.len() == REFUSALS_KEPT {
                        self.refused.pop_front();
                    }
                    self.refused.push_back((command.from, command.body.request, refusal.into()));
                    Some(refusal.into())
                }
                Err(failure) => Some(failure),
            };
            let answer =
                ToPresence::CommandResult { id: self.id, request: command.body.request, refusal };
            // A bot's move comes from this node, and needs no answer.
            round
                .outcome
                .answers
                .extend((command.from != self.timekeeping.owner).then_some((command.from, answer)));
        }
        if let Some(deadline) = passed(self) {
            round.outcome.overdue = Some(round.now - deadline.at);
            self.apply(round, Event::Ended(deadline.outcome));
        }
    }

    /// Announces a credit for a move that was slow to reach the match. The move is charged by its
    /// own clock reading, so the delay is in effect given back, and players are told of all such
    /// time.
    fn announce_delay(&mut self, round: &mut Round, event: &Event) {
        let (Event::Readied { seat, left, .. } | Event::Guessed { seat, left, .. }) = *event else {
            return;
        };
        let delay = left - self.history.state.clock_left(seat, round.now);
        if delay > NOTICEABLE {
            let pause = self.history.state.pause(seat, round.now).map(|(pause, _)| pause);
            self.credit(round, seat, delay, self.cause_of_delay(round, delay), pause);
        }
    }

    fn judge(
        &mut self,
        round: &mut Round,
        command: &Received<PlayerCommand>,
        inbox: &Inbox,
    ) -> Result<Decision, Failure> {
        let PlayerCommand { request, player, ref action, .. } = command.body;
        if let Some((.., failure)) =
            self.refused.iter().find(|refusal| (refusal.0, refusal.1) == (command.from, request))
        {
            return Err(failure.clone());
        }
        let seat = self.history.seating.seat_of(player).ok_or_else(Failure::not_a_player)?;
        let happened = self.happened(command);
        // The player sent this command and was then dropped. We credit their clock pause so far
        // before the move is charged.
        if self.history.state.paused_since(seat).is_some_and(|since| since < round.now) {
            self.give_credit_due(round, seat, round.now, false);
        }
        // A player who changed nodes may have sent the command through both. We use the reading
        // with the most time left, which is that of the first copy.
        let copies = inbox
            .commands
            .iter()
            .filter(|other| other.body.player == player && other.body.action == *action);
        let clock =
            copies.chain([command]).filter_map(|copy| self.clock_at(round, seat, copy)).max();
        Ok(self.history.state.decide(seat, action, ActionTime { now: round.now, happened, clock }))
    }

    /// What the player's clock showed as the command reached their node, if that can be told.
    fn clock_at(
        &self,
        round: &Round,
        seat: Seat,
        command: &Received<PlayerCommand>,
    ) -> Option<Millis> {
        let state = &self.history.state;
        if let Some(reading) =
            command.body.reading.filter(|reading| reading.move_number == state.move_number(seat))
        {
            return Some(reading.left);
        }
        // The node had not yet sent the player this turn, so the time since its last sync is not
        // charged.
        let since = self.seat_node(seat, command.from)?.synced;
        Some(state.clock_left(seat, round.now) + (round.now - since))
    }

    /// The match time at which the player's presence node received the command.
    pub(super) fn happened(&self, command: &Received<PlayerCommand>) -> Millis {
        command.sent - self.timekeeping.zero - command.body.held
    }
}
