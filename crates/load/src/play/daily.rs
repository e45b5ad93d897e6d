//! Has a player crack a daily code, and checks its marks once the secret is known.

use std::time::SystemTime;

use picas_history::Violation;
use picas_protocol::daily::{Daily, DailyGuess};
use picas_protocol::{CodeTerms, Date, Digits, Mark, Row};
use picas_rules::{self as rules, Answer, Code, Millis, Terms};
use picas_solver::Level;
use rand::rngs::StdRng;
use tokio::time::Instant;

use super::player::Player;
use super::run::Run;
use super::script;
use crate::figures::step::Step;

/// Plays the latest code that the player has not solved, until it is solved or the time is up.
/// Returns when the next match is due, or `None` if a request failed.
pub async fn play(
    run: &Run,
    player: &Player,
    rng: &mut StdRng,
    mut due: Instant,
    until: Instant,
) -> Option<Instant> {
    let (api, token) = (&run.server.api, &player.token);
    let today = *Date::current(SystemTime::UNIX_EPOCH.elapsed().ok()?).start();
    let date = Date(today.0.saturating_sub(player.dailies.replace(player.dailies.get() + 1)));
    let mut daily = run.request(Step::Daily, due, api.daily(token, date)).await?;
    let CodeTerms { length, repeats, format } = daily.terms;
    let terms = Terms::new(length, repeats, format.try_into().ok()?, Millis(60_000)).ok()?;
    while !daily.solved {
        due = Instant::now() + script::think(&run.scenario, rng);
        run.sleep_until(due.min(until)).await;
        if due >= until || !run.includes(due) {
            return Some(due);
        }
        let code = picas_solver::guess(Level::Medium, &terms, &rows_of(&daily, &terms), rng);
        let guess = DailyGuess { index: daily.rows.len() as u64, digits: Digits(code.into()) };
        daily = run.request(Step::DailyGuess, due, api.guess_daily(token, date, &guess)).await?;
    }
    let secret = daily.secret.as_deref().and_then(|secret| Code::parse(secret, &terms).ok());
    let is_right = |row: &rules::Row| {
        secret.is_some_and(|secret| Answer::new(secret, row.code, terms.format()) == row.answer)
    };
    if !rows_of(&daily, &terms).iter().all(is_right) {
        run.count_violation(Violation::WrongMarks, &format!("in the daily code of {date}"));
    }
    Some(Instant::now())
}

fn rows_of(daily: &Daily, terms: &Terms) -> Vec<rules::Row> {
    let mark = |mark: &Mark| match mark {
        Mark::Exact => rules::Mark::Exact,
        Mark::Present => rules::Mark::Present,
        Mark::Absent => rules::Mark::Absent,
    };
    let row = |Row { index, digits, marks, exact, present }: &Row| {
        let answer = match marks {
            Some(marks) => Answer::Marks(marks.iter().map(mark).collect()),
            None => Answer::Totals { exact: (*exact)?, present: (*present)? },
        };
        Some(rules::Row { index: *index, code: Code::parse(digits, terms).ok()?, answer })
    };
    daily.rows.iter().filter_map(row).collect()
}
