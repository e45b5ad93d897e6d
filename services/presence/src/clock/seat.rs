//! One player's place at a match, as this node sees it. Instants are on the fair clock.

use picas_rules::{Cause, Millis};
use picas_schema::message::{ClockReading, NOTICEABLE, SeatPresence};

#[derive(Default)]
pub struct SeatClock {
    status: Status,
    /// The turn that the player was last sent.
    running: Option<Turn>,
    /// Since when they have been waiting for the match to answer. Their clock stands still meanwhile.
    waiting_since: Option<Millis>,
    /// When they last opened a first socket here.
    connected: Millis,
    /// Whether the match has answered since they came. Until then there is no reading.
    is_answered: bool,
    /// Whether its last answer shows that it knows of their return.
    is_known: bool,
    /// When the match took them in here, as it last said.
    pub admitted: Option<Millis>,
}

#[derive(Clone, Copy)]
struct Turn {
    move_number: u64,
    queued: Millis,
    runs_out: Millis,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Absent,
    Connected,
    /// Kept until the match has heard of it, so that coming straight back restarts nothing.
    Left(Option<Cause>),
}

impl SeatClock {
    pub fn is_connected(&self) -> bool {
        self.status == Status::Connected
    }

    pub fn is_absent(&self) -> bool {
        self.status == Status::Absent
    }

    /// Their first socket here has been waiting for the match since `since`.
    pub fn connect(&mut self, since: Millis) {
        (self.status, self.connected) = (Status::Connected, since);
        self.waiting_since.get_or_insert(since);
    }

    /// Their last socket here has closed. There is a `cause` if we closed it. The absence is theirs
    /// from when the match hears of it, since until then it could not hear of their return either.
    pub fn leave(&mut self, cause: Option<Cause>, now: Millis) {
        self.status = Status::Left(cause);
        self.waiting_since.get_or_insert(now);
    }

    /// A view has been queued for them. Returns whether they waited longer than ordinary latency,
    /// in which case the wait is not charged.
    ///
    /// While the match takes them for away, their turn may begin unseen. So a view in which their
    /// clock is stopped does not end the wait.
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

    /// The match has answered a report. If that was the latest, it knows of any departure.
    pub fn acknowledge(&mut self, is_latest: bool, admitted: Option<Millis>, now: Millis) {
        match self.status {
            Status::Left(_) if is_latest => *self = Self::default(),
            Status::Absent => {}
            _ => {
                // The match had let them go, so their time goes on from its clock, not from ours.
                if admitted.is_some() && admitted != self.admitted {
                    self.running = None;
                }
                // It has acted on a departure after they came back, so they are waiting for it again.
                if admitted.is_none() && self.admitted.is_some() {
                    self.waiting_since.get_or_insert(now);
                }
                (self.is_answered, self.admitted) = (true, admitted);
                self.is_known = is_latest || admitted.is_some();
            }
        }
    }

    /// Takes in the clock that is being queued for the player; `None` if it isn't running. Only a
    /// new turn starts the count, so a late or repeated message earns nothing.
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
        let (reading, blind) = (self.reading(now), now - waiting_since);
        match self.status {
            Status::Absent => SeatPresence::Absent,
            Status::Connected if self.is_answered => SeatPresence::Here { reading, blind },
            Status::Connected => SeatPresence::Waiting(blind),
            Status::Left(cause) => SeatPresence::Left { reading, blind, cause },
        }
    }
}
