//! The routes by which a player reads a daily code's state, guesses at it and reviews it.

use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use actix_web::http::StatusCode;
use picas_cluster::Node;
use picas_protocol::daily::{Daily, DailyGuess};
use picas_protocol::review::SeatReview;
use picas_protocol::{Date, ErrorCode, Failure, Row};
use picas_records::{DailyState, MarkedGuess};
use picas_rules::Code;
use picas_runtime::limit::{Limiter, Rate};
use schemars::JsonSchema;
use serde::Deserialize;

use super::code::DailyCode;
use crate::api::{Bearer, Call, Operation, Routes, bad_request};
use crate::database::Database;
use crate::error::LobbyError;
use crate::matches::{Matches, review_rows};
use crate::metrics;

/// This allows for a school, or a carrier's phones, all playing just after midnight.
const REQUESTS: Rate = Rate {
    name: "daily_per_address",
    what: "requests for the daily code",
    burst: 1_000,
    every: Duration::from_millis(20),
};

/// The state of this feature.
pub struct DailyCodes {
    node: Node,
    database: Rc<Database>,
    matches: Rc<Matches>,
    limit: Limiter<IpAddr>,
}

#[derive(Deserialize, JsonSchema)]
struct DailyQuery {
    /// The player's own date. Without it, a date counts as today while it is so anywhere on Earth.
    today: Option<Date>,
}

/// The date that a request names, and what follows from it.
struct Day {
    date: Date,
    today: Date,
    code: DailyCode,
}

pub fn routes(mut routes: Routes<DailyCodes>) {
    routes.add(
        Operation::get("/daily/{date}", "Your attempt at a day's code").by(Bearer::Player),
        show,
    );
    let post = Operation::post("/daily/{date}/guesses", "Guess at a day's code").by(Bearer::Player);
    routes.add(Operation { status: StatusCode::OK, ..post }, guess);
    routes.add(
        Operation::get("/daily/{date}/review", "The review of a code that you solved")
            .by(Bearer::Player),
        review,
    );
}

impl DailyCodes {
    pub fn new(node: &Node, database: &Rc<Database>, matches: &Rc<Matches>) -> Self {
        Self {
            node: node.clone(),
            database: database.clone(),
            matches: matches.clone(),
            limit: Limiter::new(REQUESTS),
        }
    }

    async fn day<B>(&self, call: &Call<DailyQuery, B>) -> Result<Day, LobbyError> {
        let records = self.database.records()?;
        self.limit.admit(call.client)?;
        let date: Date = call.request.match_info().query("date").parse().map_err(bad_request)?;
        let (earliest, latest) = Date::current(self.node.time_of_day()).into_inner();
        if date > latest {
            return Err(LobbyError::refused(
                ErrorCode::NotFound,
                "this date has not begun anywhere yet",
            ));
        }
        let today = call.query.today.unwrap_or(date).clamp(earliest, latest);
        Ok(Day { date, today, code: DailyCode::of(date, records.daily_seed().await?) })
    }

    async fn state<B>(
        &self,
        call: &Call<DailyQuery, B>,
        day: &Day,
    ) -> Result<DailyState, LobbyError> {
        Ok(self.database.records()?.daily(call.caller()?.player.id, day.date, day.today).await?)
    }
}

impl Day {
    fn show(&self, DailyState { result, streak, solvers }: DailyState) -> Daily {
        Daily {
            date: self.date,
            terms: self.code.terms.into(),
            rows: self.code.mark(&result.guesses).iter().map(Row::from).collect(),
            solved: result.solved,
            secret: result.solved.then(|| self.code.secret.to_string()),
            streak,
            solvers,
        }
    }
}

async fn show(daily: &DailyCodes, call: Call<DailyQuery>) -> Result<Daily, LobbyError> {
    let day = daily.day(&call).await?;
    Ok(day.show(daily.state(&call, &day).await?))
}

async fn guess(
    daily: &DailyCodes,
    call: Call<DailyQuery, DailyGuess>,
) -> Result<Daily, LobbyError> {
    let (day, DailyGuess { index, digits }) = (daily.day(&call).await?, &call.body);
    let code = Code::parse(&digits.0, &day.code.terms)
        .map_err(|cause| Failure::new(ErrorCode::InvalidCode, cause))?;
    let is_right = code == day.code.secret;
    let guess = MarkedGuess { index: *index, code, is_right, is_on_time: day.date == day.today };
    if daily.database.records()?.guess_daily(&call.caller()?.player, day.date, guess).await? {
        metrics::DAILY_GUESSES.with_label_values(&[if is_right { "right" } else { "wrong" }]).inc();
    }
    Ok(day.show(daily.state(&call, &day).await?))
}

async fn review(daily: &DailyCodes, call: Call<DailyQuery>) -> Result<SeatReview, LobbyError> {
    daily.matches.review_limit.admit(call.client)?;
    let day = daily.day(&call).await?;
    let result = daily.state(&call, &day).await?.result;
    if !result.solved {
        return Err(LobbyError::refused(ErrorCode::MatchLive, "you have not solved this code yet"));
    }
    let (permit, rows) = (daily.matches.post_game.turn().await?, day.code.mark(&result.guesses));
    let work = move || (review_rows(&day.code.terms, &rows, std::iter::repeat(0)), permit).0;
    tokio::task::spawn_blocking(work).await.map_err(|_| LobbyError::Unavailable)
}
