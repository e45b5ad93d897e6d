//! Prints a match's timeline, to answer "why did I lose on time?".

use picas_protocol::MatchId;
use picas_protocol::review::{TimelineEntry, TimelineEvent};
use picas_rules::{Phase, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::timeline;
use picas_store::StoredEntry;

use super::words::{date, result, seconds, terms};
use crate::tools::table::{self, print_line};

pub fn print(id: MatchId, log: &[StoredEntry], place: &str) -> Result<(), String> {
    let mut entries = Vec::new();
    let history = timeline::replay(log, |entry| entries.push(entry))
        .map_err(|cause| format!("{cause}: it is damaged, or a later release wrote it"))?
        .ok_or(format!("the log of match {id} is empty"))?;

    print_line(format!("Match {id}, in {place}"));
    describe(&history);
    print_line("");
    table::print(&seats(&history, &entries));
    print_line("");
    let heading = ["AT", "SEAT", "EVENT", "CHARGED", "CREDITED", "CLOCK 0", "CLOCK 1"];
    let rows = entries.iter().map(|entry| row(&history, entry));
    table::print(&[heading.map(String::from)].into_iter().chain(rows).collect::<Vec<_>>());
    Ok(())
}

fn describe(ReplayedLog { seating, state, .. }: &ReplayedLog) {
    let setup = seating.setup;
    print_line(format!("Began {}", date(seating.at)));
    seating.tournament.into_iter().for_each(|id| print_line(format!("Paired by tournament {id}")));
    print_line(format!(
        "{}, grace {}; seat {} moves first",
        terms(setup.terms),
        humantime::format_duration(setup.grace.duration()),
        u8::from(setup.first),
    ));
    print_line(match (state.outcome(), state.turn()) {
        (Some(outcome), _) => format!("Ended: {}", result(outcome)),
        (None, Some(seat)) => format!("Live: seat {} is on turn", u8::from(seat)),
        (None, None) => "Live: secrets are being chosen".into(),
    });
}

fn seats(history: &ReplayedLog, entries: &[TimelineEntry]) -> [[String; 6]; 3] {
    // Use a spectator's view, so that the rules crate decides whether the secret codes may be
    // shown.
    let view = history.state.view(None, history.at);
    let [zero, one] = Seat::BOTH.map(|seat| {
        let theirs = || {
            entries
                .iter()
                .map(|entry| ClockEffect::of(&entry.fact))
                .filter(|effect| effect.is_for(seat))
        };
        let total = |part: fn(ClockEffect) -> Option<u64>| {
            seconds(theirs().filter_map(part).fold(0, u64::saturating_add))
        };
        let secret = match view.seats[seat].secret {
            Some(secret) => secret.reveal().to_string(),
            None if view.seats[seat].ready && view.timing.phase != Phase::Ended => "hidden".into(),
            None => "-".into(),
        };
        let player = &history.seating.players[seat];
        let (number, name) = (u8::from(seat).to_string(), player.name.as_str().into());
        [
            number,
            player.id.to_string(),
            secret,
            total(|effect| effect.charged),
            total(|effect| effect.credited),
            name,
        ]
    });
    [["SEAT", "PLAYER", "SECRET", "CHARGED", "CREDITED", "NAME"].map(String::from), zero, one]
}

/// The effect of one timeline event on a clock: whose seat it concerns, and how many milliseconds
/// were charged or credited.
#[derive(Clone, Copy)]
struct ClockEffect {
    seat: Option<u8>,
    charged: Option<u64>,
    credited: Option<u64>,
}

impl ClockEffect {
    fn of(fact: &TimelineEvent) -> Self {
        let (seat, charged, credited) = match *fact {
            TimelineEvent::Readied { seat, charged_ms }
            | TimelineEvent::Guessed { seat, charged_ms, .. } => {
                (Some(seat), Some(charged_ms), None)
            }
            TimelineEvent::Away { seat } | TimelineEvent::Back { seat } => (Some(seat), None, None),
            TimelineEvent::Clocks { seat, credit_ms, .. } => (Some(seat), None, Some(credit_ms)),
            TimelineEvent::Ended { seat, charged_ms, .. } => (seat, charged_ms, None),
            TimelineEvent::Takeover => (None, None, None),
        };
        Self { seat, charged, credited }
    }

    fn is_for(&self, seat: Seat) -> bool {
        self.seat == Some(seat.into())
    }
}

fn row(ReplayedLog { state, .. }: &ReplayedLog, entry: &TimelineEntry) -> [String; 7] {
    let effect = ClockEffect::of(&entry.fact);
    let event = match &entry.fact {
        TimelineEvent::Readied { .. } => "ready".into(),
        TimelineEvent::Guessed { index, .. } => {
            let seat = Seat::BOTH.into_iter().find(|&seat| effect.is_for(seat));
            let row = seat.and_then(|seat| state.rows(seat, (*index).try_into().ok()?).next());
            format!("guess {}", row.map(|row| row.code.to_string()).unwrap_or_default())
        }
        TimelineEvent::Away { .. } => "away".into(),
        TimelineEvent::Back { .. } => "back".into(),
        TimelineEvent::Clocks { cause, .. } => format!("given back: {cause}"),
        TimelineEvent::Takeover => "a new node took the match".into(),
        TimelineEvent::Ended { .. } => {
            format!("ended: {}", state.outcome().map(result).unwrap_or_default())
        }
    };
    [
        seconds(entry.at_ms),
        effect.seat.map(|seat| seat.to_string()).unwrap_or_default(),
        event,
        effect.charged.map(seconds).unwrap_or_default(),
        effect.credited.map(seconds).unwrap_or_default(),
        seconds(entry.clocks_ms[0]),
        seconds(entry.clocks_ms[1]),
    ]
}
