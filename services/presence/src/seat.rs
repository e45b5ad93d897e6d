//! One player's place at a match, as this node sees it. Instants are on the fair clock.

use picas_cluster::message::{Attendance, NOTICEABLE, Reading};
use picas_rules::{Cause, Millis};

#[derive(Default)]
pub struct SeatWatch {
    status: Status,
    /// The spell that the player was last shown, and when their clock runs out in it.
    clock: Option<(u64, Millis)>,
    /// Since when they have had nothing to see through our doing. Their clock stands still meanwhile.
    blind_since: Option<Millis>,
    /// Whether the match has answered since they came. Until then, the wait is reported instead of a reading.
    is_admitted: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Absent,
    Connected,
    /// Kept until the match has heard of it, so that coming straight back restarts nothing.
    Left(Option<Cause>),
}

impl SeatWatch {
    pub fn is_connected(&self) -> bool {
        self.status == Status::Connected
    }

    pub fn is_running(&self) -> bool {
        self.clock.is_some()
    }

    /// Their first socket here has been waiting for the match since `since`.
    pub fn connect(&mut self, since: Millis) {
        self.status = Status::Connected;
        self.blind_since.get_or_insert(since);
    }

    /// Their last socket here has closed. There is a `cause` if we closed it.
    pub fn leave(&mut self, cause: Option<Cause>, now: Millis) {
        self.status = Status::Left(cause);
        // The absence is theirs from when the match hears of it. Until then it couldn't hear of their return either.
        self.blind_since.get_or_insert(now);
    }

    /// Ends a blind time. Returns whether it was long enough that the match should hear of it.
    pub fn see(&mut self, now: Millis) -> bool {
        let blind = self.blind_since.take().map_or(Millis::ZERO, |since| now - since);
        let Some((_, runs_out)) = self.clock.as_mut().filter(|_| blind > NOTICEABLE) else {
            return false;
        };
        *runs_out += blind;
        true
    }

    /// The match has answered. If that was to the latest report, a departure is known to it.
    pub fn acknowledge(&mut self, is_latest: bool) {
        match self.status {
            Status::Left(_) if is_latest => *self = Self::default(),
            Status::Absent => {}
            _ => self.is_admitted = true,
        }
    }

    /// Takes in the clock that is being relayed; `None` if it isn't running. Within a spell the
    /// higher value holds, since the match may not yet know of time that was lost on the way.
    pub fn relay(&mut self, relayed: Option<Reading>, now: Millis) {
        let Some(Reading { spell, left }) = relayed.filter(|_| self.status != Status::Absent)
        else {
            self.clock = None;
            return;
        };
        match &mut self.clock {
            Some((known, runs_out)) if *known == spell => {
                *runs_out = (self.blind_since.unwrap_or(now) + left).max(*runs_out);
            }
            _ => {
                self.clock = Some((spell, now + left));
                self.blind_since = self.blind_since.map(|_| now);
            }
        }
    }

    pub fn reading(&self, now: Millis) -> Option<Reading> {
        self.clock.map(|(spell, runs_out)| Reading {
            spell,
            left: runs_out - self.blind_since.unwrap_or(now),
        })
    }

    pub fn attendance(&self, now: Millis) -> Attendance {
        let blind = now - self.blind_since.unwrap_or(now);
        match self.status {
            Status::Absent => Attendance::Absent,
            Status::Connected if self.is_admitted => {
                Attendance::Here { reading: self.reading(now), blind }
            }
            Status::Connected => Attendance::Waiting(blind),
            Status::Left(cause) => Attendance::Left { reading: self.reading(now), blind, cause },
        }
    }
}
