//! `picas inspect`: a match's timeline, to answer "why did I lose on time?".

use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

use clap::Args;
use picas_protocol::MatchId;
use picas_protocol::review::{TimelineEntry, TimelineEvent};
use picas_records::{Error, Records};
use picas_rules::{Format, Outcome, Phase, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::timeline;
use picas_store::StoredEntry;

use super::table::{self, print_line};
use super::target::{Target, inspect};
use crate::record_flags::DatabaseFlag;

/// The last millisecond of the year 9999. Later dates cannot be formatted.
const LATEST_MS: u64 = 253_402_300_799_999;

#[derive(Args)]
pub struct Flags {
    /// The match's id, or a link that ends with it
    #[arg(value_name = "MATCH", value_parser = match_id)]
    id: MatchId,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    database: DatabaseFlag,
}

pub async fn run(Flags { id, target, database }: Flags) -> Result<ExitCode, String> {
    let (log, place) = find_log(id, &target, &database).await?;
    let mut entries = Vec::new();
    let history = timeline::replay(&log, |entry| entries.push(entry))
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
    Ok(ExitCode::SUCCESS)
}

/// Reads the log from the store or, once the store has dropped it, from the database. Also says
/// where it was found.
async fn find_log(
    id: MatchId,
    target: &Target,
    database: &DatabaseFlag,
) -> Result<(Vec<StoredEntry>, String), String> {
    let in_store = async {
        let store = target.open()?.store;
        let cluster = inspect(&*store).await?;
        match cluster.log(id.as_str()).await.map_err(|cause| cause.to_string())? {
            log if log.is_empty() => Err(format!("the store has no match {id}")),
            log => Ok((log, format!("shard {}", cluster.shard_of(id.as_str()).0))),
        }
    };
    let not_in_store: String = match in_store.await {
        Ok(found) => return Ok(found),
        Err(cause) => cause,
    };
    let data_dir = target.redis.settings()?.is_none().then_some(&*target.data_dir);
    let Some(address) = database.address(data_dir.filter(|folder| folder.is_dir()))? else {
        return Err(format!(
            "{not_in_store}; to look in the database too, give --database or run this in a lobby pod"
        ));
    };
    match picas_lobby::read_archived_log(&Records::without_migrating(address.clone()), id).await {
        Ok(log) => Ok((log, address.to_string())),
        Err(Error::Refused(_)) => Err(format!("{not_in_store}, and {address} has no record of it")),
        Err(cause) => Err(format!("{not_in_store}; {address}: {cause}")),
    }
}

fn match_id(text: &str) -> Result<MatchId, &'static str> {
    let path = text.split(['?', '#']).next().unwrap_or_default();
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().parse()
}

fn describe(ReplayedLog { seating, state, .. }: &ReplayedLog) {
    let (setup, terms) = (seating.setup, seating.setup.terms);
    let began = UNIX_EPOCH + Duration::from_millis(seating.at.min(LATEST_MS));
    print_line(format!("Began {}", humantime::format_rfc3339_seconds(began)));
    print_line(format!(
        "{} digits, {}, {}; clock {}, grace {}; seat {} moves first",
        terms.length(),
        if terms.repeats() { "repeats allowed" } else { "all distinct" },
        if terms.format() == Format::Positional { "positional" } else { "totals only" },
        humantime::format_duration(terms.clock().duration()),
        humantime::format_duration(setup.grace.duration()),
        u8::from(setup.first),
    ));
    print_line(match (state.outcome(), state.turn()) {
        (Some(outcome), _) => format!("Ended: {}", result(outcome)),
        (None, Some(seat)) => format!("Live: seat {} is on turn", u8::from(seat)),
        (None, None) => "Live: secrets are being chosen".into(),
    });
}

fn result(Outcome { winner, reason }: Outcome) -> String {
    match winner {
        Some(seat) => format!("{}, seat {} won", reason.name(), u8::from(seat)),
        None => reason.name().into(),
    }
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

fn seconds(ms: u64) -> String {
    format!("{}.{:03}s", ms / 1000, ms % 1000)
}
