//! One player's clock in one match. All times are on the fair clock.

use picas_rules::{Cause, Millis};
use picas_schema::message::{ClockReading, NOTICEABLE, SeatPresence};

/// This node's own count of a player's remaining time, and whether they are connected here.
#[derive(Default)]
pub struct SeatClock {
    status: Status,
    /// The turn that the player was last sent.
    running: Option<Turn>,
    /// Since when they have been waiting for the match to answer. Their clock stands still meanwhile.
    waiting_since: Option<Millis>,
    /// When they last went from having no socket on this node to having one.
    connected: Millis,
    /// Whether the match's owner has answered since they connected. Until then there is no reading.
    is_answered: bool,
    /// Whether the owner's last answer shows that it knows that they are connected.
    is_known: bool,
    /// The match time at which the owner last admitted them through this node, by its latest answer.
    pub admitted: Option<Millis>,
}

/// A turn whose clock is running.
#[derive(Clone, Copy)]
struct Turn {
    move_number: u64,
    queued: Millis,
    runs_out: Millis,
}

/// Whether the player has a socket on this node.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Absent,
    Connected,
    /// Their last socket has closed, and the owner has not acknowledged that yet. The clock is kept
    /// until it does, so that a player who reconnects at once does not get a fresh one.
    Left(Option<Cause>),
}

impl SeatClock {
    pub fn is_connected(&self) -> bool {
        self.status == Status::Connected
    }

    pub fn is_absent(&self) -> bool {
        self.status == Status::Absent
    }

    /// Notes that the player has a socket here, which has been waiting for the match since `since`.
    pub fn connect(&mut self, since: Millis) {
        (self.status, self.connected) = (Status::Connected, since);
        self.waiting_since.get_or_insert(since);
    }

    /// Notes that their last socket here has closed. There is a `cause` if we closed it. Their clock
    /// stops until the owner hears of this, since it could not hear of their return any sooner.
    pub fn leave(&mut self, cause: Option<Cause>, now: Millis) {
        self.status = Status::Left(cause);
        self.waiting_since.get_or_insert(now);
    }

    /// Notes that a view has been queued for them. Returns whether they waited longer than ordinary latency,
    /// in which case the wait is not charged.
    ///
    /// While the owner still believes that they are away, their turn may begin without their being
    /// told. So until it knows better, a view in which their clock is stopped does not end the wait.
    pub fn show(&mut self, is_running: bool, now: Millis) -> bool {
        if !is_running && !self.is_known {
            return false;
        }
        let waited = self.stopped_at().map_or(Millis::ZERO, |since| now - since);
        self.waiting_since = None;
        if let Some(turn) = self.running.as_mut().filter(|_| waited > NOTICEABLE) {
            turn.runs_out += waited;
        }
        waited > NOTICEABLE
    }

    /// Notes that the owner has answered a report. If that report was our latest, the owner now knows
    /// of any departure.
    pub fn acknowledge(&mut self, is_latest: bool, admitted: Option<Millis>, now: Millis) {
        match self.status {
            Status::Left(_) if is_latest => *self = Self::default(),
            Status::Absent => {}
            _ => {
                // The owner has admitted them anew, so it had counted them as away. Their time then
                // continues from the owner's clock, and not from ours.
                if admitted.is_some() && admitted != self.admitted {
                    self.running = None;
                }
                // The owner applied an old departure after they had come back, so they must wait for
                // it to admit them again.
                if admitted.is_none() && self.admitted.is_some() {
                    self.waiting_since.get_or_insert(now);
                }
                (self.is_answered, self.admitted) = (true, admitted);
                self.is_known = is_latest || admitted.is_some();
            }
        }
    }

    /// Notes the clock that is being sent to the player, which is `None` if it isn't running. Only a
    /// new turn restarts the count, so a late or repeated message gives them no extra time.
    pub fn relay(&mut self, relayed: Option<ClockReading>, now: Millis) {
        match relayed.filter(|_| self.status != Status::Absent) {
            None => self.running = None,
            Some(ClockReading { move_number, .. })
                if self.running.is_some_and(|turn| turn.move_number == move_number) => {}
            Some(ClockReading { move_number, left }) => {
                self.running = Some(Turn { move_number, queued: now, runs_out: now + left });
            }
        }
    }

    /// Since when their clock has stood still, if they are waiting for the match.
    fn stopped_at(&self) -> Option<Millis> {
        let since = self.waiting_since?;
        Some(self.running.map_or(since, |turn| since.max(turn.queued)))
    }

    pub fn reading(&self, now: Millis) -> Option<ClockReading> {
        let now = self.stopped_at().unwrap_or(now);
        self.running
            .map(|turn| ClockReading { move_number: turn.move_number, left: turn.runs_out - now })
    }

    pub fn presence(&self, now: Millis) -> SeatPresence {
        // Between an earlier socket and this one they may have played through another node.
        let waiting_since = self.waiting_since.map_or(now, |since| since.max(self.connected));
        let (reading, without_view) = (self.reading(now), now - waiting_since);
        match self.status {
            Status::Absent => SeatPresence::Absent,
            Status::Connected if self.is_answered => SeatPresence::Here { reading, without_view },
            Status::Connected => SeatPresence::Waiting(without_view),
            Status::Left(cause) => SeatPresence::Left { reading, without_view, cause },
        }
    }
}
