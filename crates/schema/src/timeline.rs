//! Turns a match's log into the timeline that players can read after the match. It lists all time
//! charged and given back, and holds no secret or guessed code.

use picas_protocol::review::{TimelineEntry, TimelineEvent};
use picas_rules::{BySeat, Event, Millis, Reason, Seat};

use crate::log::{ReplayedLog, Unreadable};
use picas_store::StoredEntry;

/// Replays a log, and calls `note` with each entry of its timeline. Returns `None` if the log is
/// empty.
pub fn replay(
    log: &[StoredEntry],
    mut note: impl FnMut(TimelineEntry),
) -> Result<Option<ReplayedLog>, Unreadable> {
    // What each clock showed after its seat's last move.
    let mut clocks = None;
    ReplayedLog::replay_with(log, |ReplayedLog { state, at, .. }, event| {
        let clocks = clocks.get_or_insert(BySeat([state.setup().terms.clock(); 2]));
        let mut charge =
            |seat: Seat, left| (std::mem::replace(&mut clocks[seat], left) - left).unsigned();
        let fact = match *event {
            Event::Readied { seat, left, .. } => {
                TimelineEvent::Readied { seat: seat.into(), charged_ms: charge(seat, left) }
            }
            Event::Guessed { seat, left, .. } => {
                // Move 0 was the choice of a secret, and this guess has already raised the move
                // number.
                let index = state.move_number(seat) - 2;
                TimelineEvent::Guessed { seat: seat.into(), index, charged_ms: charge(seat, left) }
            }
            Event::Away { seat, .. } => TimelineEvent::Away { seat: seat.into() },
            Event::Back { seat } => TimelineEvent::Back { seat: seat.into() },
            Event::Credit { ms: Millis::ZERO, .. } | Event::HandedOver => return,
            Event::Credit { seat, ms, cause, .. } => TimelineEvent::Clocks {
                seat: seat.into(),
                credit_ms: ms.unsigned(),
                cause: cause.name().into(),
            },
            Event::Resumed => TimelineEvent::Takeover,
            Event::Ended(outcome) => {
                let timed_out =
                    outcome.winner.filter(|_| outcome.reason == Reason::Timeout).map(Seat::rival);
                let charged_ms = timed_out.map(|seat| charge(seat, Millis::ZERO));
                TimelineEvent::Ended {
                    result: outcome.into(),
                    seat: timed_out.map(u8::from),
                    charged_ms,
                }
            }
        };
        let clocks_ms = Seat::BOTH.map(|seat| state.clock_left(seat, *at).unsigned());
        note(TimelineEntry { at_ms: at.unsigned(), clocks_ms, fact });
    })
}

/// What each of a seat's guesses cost on its clock, in milliseconds.
pub type GuessTimes = BySeat<Vec<u64>>;

/// Replays a log, and notes the time of each guess. Returns `None` if the log is empty.
pub fn replay_with_times(
    log: &[StoredEntry],
) -> Result<Option<(ReplayedLog, GuessTimes)>, Unreadable> {
    let mut times = GuessTimes::default();
    let replayed = replay(log, |entry| {
        if let TimelineEvent::Guessed { seat, charged_ms, .. } = entry.fact {
            times.0[usize::from(seat)].push(charged_ms);
        }
    })?;
    Ok(replayed.map(|replayed| (replayed, times)))
}
