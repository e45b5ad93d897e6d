//! Checks that each result reaches the database, and counts there exactly once.
//!
//! A match's record is compared with its final view. When a player leaves, their profile must have
//! moved by exactly the sum of their records, in whatever order those were written.

use std::rc::Rc;
use std::time::Duration;

use picas_client::Error;
use picas_history::Violation;
use picas_protocol::record::{MatchHistory, MatchRecord, Profile, Rating, RatingChange};
use picas_protocol::{ErrorCode, Format, MatchId, PlayerId, View};
use picas_rules::CEILING_OF_CHOSEN;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::run::Run;
use crate::figures::step::Step;

/// We first look for a record this long after its match, and then after half as long again each time.
const FIRST_LOOK: Duration = Duration::from_millis(100);

/// A record that is later than this is looked for only so often, and only a few at a time. An outage
/// of the database would otherwise cause a flood of requests.
const OVERDUE: Duration = Duration::from_secs(2);
static OVERDUE_LOOKS: Semaphore = Semaphore::const_new(32);

/// Ratings are added up as floats, in another order than on the server.
const RATING_TOLERANCE: f64 = 0.001;

/// Tells a player's auditor of their matches. The audit is made when the last clone is dropped.
#[derive(Clone)]
pub struct Ledger(mpsc::UnboundedSender<Entry>);

enum Entry {
    /// The player has asked for a match. Their totals are unknown until its record has come.
    Opened,
    Recorded(Box<MatchRecord>),
}

impl Ledger {
    /// `before` is the player's profile before their first match, or `None` for a new guest.
    pub fn open(run: &Rc<Run>, player: PlayerId, before: Option<Profile>) -> Self {
        let ((ledger, mut entries), task_run) = (mpsc::unbounded_channel(), run.clone());
        run.checking.spawn(async move {
            let mut expected = Expected::new(player, before);
            let mut unrecorded = 0;
            while let Some(entry) = entries.recv().await {
                match entry {
                    Entry::Opened => unrecorded += 1,
                    Entry::Recorded(record) => {
                        unrecorded -= 1;
                        expected.add(record);
                    }
                }
            }
            if unrecorded == 0 && expected.last.is_some() {
                Box::pin(audit(&task_run, &expected)).await;
            }
        });
        Self(ledger)
    }

    pub fn expect_match(&self) {
        let _ = self.0.send(Entry::Opened);
    }
}

/// Waits for a match's record, checks it against the final view, and adds it to its players' ledgers.
/// `counts` is 0 if another generator's report counts the match, and otherwise 1.
pub async fn check(run: Rc<Run>, view: View, ended: Instant, ledgers: Vec<Ledger>, counts: u64) {
    // The server keeps results while its database is down, so they have until the run is over.
    let deadline = Instant::now().max(run.ends) + run.scenario.patience;
    let Some(record) = await_record(&run, view.id, ended, deadline).await else {
        run.counters().note(format!("no record of match {}", view.id));
        return run.count_at(ended, |counters| counters.results_unrecorded += 1);
    };
    run.record(Step::Record, ended);
    run.count_at(ended, |counters| counters.results_recorded += counts);
    match judge_record(&record, &view) {
        Some(violation) => run.count_violation(violation, &format!("in match {}", view.id)),
        None => ledgers
            .iter()
            .for_each(|ledger| _ = ledger.0.send(Entry::Recorded(record.clone().into()))),
    }
}

/// Asks for a match's record until it is there, or until the deadline.
pub async fn await_record(
    run: &Run,
    id: MatchId,
    ended: Instant,
    deadline: Instant,
) -> Option<MatchRecord> {
    let look = async || {
        let answer = Box::pin(run.in_turn(run.server.api.record(id))).await;
        let is_awaited = |error: &Error| {
            matches!(
                error.code(),
                Some(ErrorCode::NoSuchMatch | ErrorCode::MatchLive | ErrorCode::NotFound)
            )
        };
        answer
            .inspect_err(|error| {
                if !is_awaited(error) {
                    run.count_error(error)
                }
            })
            .ok()
    };
    let keep_looking = async {
        let mut wait = FIRST_LOOK;
        while wait < OVERDUE {
            sleep_until(ended + wait).await;
            if let Some(record) = look().await {
                return record;
            }
            wait = wait.mul_f64(1.5);
        }
        let _permit = OVERDUE_LOOKS.acquire().await;
        loop {
            if let Some(record) = look().await {
                return record;
            }
            sleep(OVERDUE / 2).await;
        }
    };
    timeout_at(deadline, keep_looking).await.ok()
}

fn judge_record(record: &MatchRecord, view: &View) -> Option<Violation> {
    let is_same = (record.id, Some(record.result), record.terms, record.first)
        == (view.id, view.result, view.terms, view.first)
        && record
            .players
            .iter()
            .map(|player| player.id)
            .eq(view.seats.iter().map(|seat| seat.player.id))
        && record.guesses == view.seats.each_ref().map(|seat| seat.row_count);
    let have_both_guessed = !record.guesses.contains(&0);
    let winner =
        record.result.winner.filter(|_| record.terms.rated).map(|seat| usize::from(seat != 0));
    let gain = |change: RatingChange| change.after - change.before;
    let is_rated_rightly = match (winner, record.ratings) {
        (Some(winner), Some(changes)) => {
            let (won, lost) = (gain(changes[winner]), gain(changes[1 - winner]));
            // A record doesn't say whether the players chose each other, so any win from the
            // ceiling up may be worth nothing.
            if changes[winner].before > CEILING_OF_CHOSEN - RATING_TOLERANCE {
                won >= 0.0 && lost <= 0.0
            } else {
                won > 0.0 && lost < 0.0
            }
        }
        // A rival who deletes their account at once leaves the match unrated.
        (Some(_), None) => !have_both_guessed || record.players.iter().any(|player| player.deleted),
        (None, changes) => changes.is_none(),
    };
    match () {
        () if !is_same => Some(Violation::WrongRecord),
        () if !is_rated_rightly => Some(Violation::WrongRating),
        () => None,
    }
}

/// What a player's profile and history must show.
struct Expected {
    player: PlayerId,
    wins: u64,
    losses: u64,
    /// Positional, then totals. A guest has none.
    ratings: Option<[Rating; 2]>,
    last: Option<Box<MatchRecord>>,
}

impl Expected {
    fn new(player: PlayerId, before: Option<Profile>) -> Self {
        let (wins, losses) = before.as_ref().map_or((0, 0), |before| (before.wins, before.losses));
        Self { player, wins, losses, ratings: before.as_ref().map(ratings_of), last: None }
    }

    fn add(&mut self, record: Box<MatchRecord>) {
        let seat = usize::from(record.players[1].id == self.player);
        if let Some(winner) = record.result.winner
            && record.players.iter().all(|player| player.bot.is_none())
        {
            *(if usize::from(winner) == seat { &mut self.wins } else { &mut self.losses }) += 1;
        }
        if let Some((ratings, changes)) = self.ratings.as_mut().zip(record.ratings) {
            let rating = &mut ratings[usize::from(record.terms.format == Format::Totals)];
            rating.rating += changes[seat].after - changes[seat].before;
            rating.games += 1;
        }
        if self.last.as_ref().is_none_or(|last| last.ended_at_ms <= record.ended_at_ms) {
            self.last = Some(record);
        }
    }

    fn judge(&self, profile: &Profile, history: &MatchHistory) -> Option<Violation> {
        let last = self.last.as_deref()?;
        let listed: Vec<_> = history.matches.iter().filter(|record| record.id == last.id).collect();
        let ratings = self.ratings.into_iter().flatten().zip(ratings_of(profile));
        let is_counted_once = (self.wins, self.losses) == (profile.wins, profile.losses)
            && ratings.clone().all(|(ours, theirs)| ours.games == theirs.games)
            // Results that were recorded late may have pushed it off the first page.
            && (listed.len() == 1 || listed.is_empty() && history.next.is_some());
        let is_rated_as_told = listed.iter().all(|record| record.ratings == last.ratings)
            && ratings
                .clone()
                .all(|(ours, theirs)| (ours.rating - theirs.rating).abs() < RATING_TOLERANCE);
        match () {
            () if !is_counted_once => Some(Violation::MiscountedResult),
            () if !is_rated_as_told => Some(Violation::WrongRating),
            () => None,
        }
    }
}

fn ratings_of(profile: &Profile) -> [Rating; 2] {
    [profile.ratings.positional, profile.ratings.totals]
}

async fn audit(run: &Run, expected: &Expected) {
    let (api, player) = (&run.server.api, expected.player);
    let read = async {
        loop {
            let both =
                async { Ok::<_, Error>((api.profile(player).await?, api.history(player).await?)) };
            match run.in_turn(both).await {
                Ok(both) => return both,
                Err(error) => run.count_error(&error),
            }
            sleep(OVERDUE / 2).await;
        }
    };
    // At the end of a run all players queue at once, so we wait for as long as any are answered.
    let is_given_up = async {
        let (audited, mut before) = (|| run.counters().players_audited, None);
        while before.replace(audited()) != Some(audited()) {
            sleep(run.scenario.patience).await;
        }
    };
    let (profile, history) = tokio::select! {
        biased;
        both = read => both,
        () = is_given_up => return run.count_unanswered(),
    };
    run.count(|counters| counters.players_audited += 1);
    if let Some(violation) = expected.judge(&profile, &history) {
        run.count_violation(violation, &format!("for player {player}"));
    }
}
