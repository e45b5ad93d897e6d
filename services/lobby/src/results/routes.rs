//! The routes that show profiles, history, ratings and the operator's feed of results.

use picas_protocol::Format;
use picas_protocol::operator::Feed;
use picas_protocol::progress::Progress;
use picas_protocol::record::{
    Leaderboard, MatchHistory, MatchRecord, PlacingHistory, Profile, RatingGraph,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Bearer, Call, Operation, Routes, bad_request, parse_cursor};
use crate::database::Database;
use crate::error::LobbyError;

const MATCHES_PER_PAGE: u16 = 20;
const PLACINGS_PER_PAGE: u16 = 10;
const POINTS_IN_GRAPH: u16 = 500;
const LEADERS_PER_PAGE: u16 = 50;

/// The database reads every earlier page to find a later one, so the number of pages is limited.
const LEADER_PAGES: u16 = 20;

const RESULTS_PER_PAGE: u16 = 100;
const MAX_RESULTS_PER_PAGE: u16 = 1000;

pub fn routes(mut routes: Routes<Database>) {
    let get = Operation::get;
    routes.add(get("/players/{id}", "A player's wins, losses and ratings"), show_profile);
    routes.add(get("/players/{id}/matches", "A player's matches, newest first"), list_history);
    routes.add(get("/players/{id}/tournaments", "Where a player has finished"), list_placings);
    routes.add(get("/players/{id}/ratings", "How a rating has moved"), show_graph);
    routes.add(get("/matches/{id}/record", "A match as it was recorded"), show_record);
    routes.add(get("/me/progress", "How your play has changed").by(Bearer::Player), show_progress);
    routes.add(get("/leaderboard", "The best-rated accounts in a format"), list_leaders);
    routes.add(
        get("/operator/results", "Every result, once, in order").by(Bearer::Operator),
        read_feed,
    );
}

async fn show_profile(database: &Database, call: Call) -> Result<Profile, LobbyError> {
    Ok(database.records()?.profile(call.player_id()?, &database.ladder).await?)
}

async fn show_progress(database: &Database, call: Call) -> Result<Progress, LobbyError> {
    Ok(database.records()?.progress(call.caller()?.player.id).await?)
}

#[derive(Deserialize, JsonSchema)]
pub struct HistoryQuery {
    /// The `next` of the page before.
    pub before: Option<String>,
}

async fn list_history(
    database: &Database,
    call: Call<HistoryQuery>,
) -> Result<MatchHistory, LobbyError> {
    let (records, before) = (database.records()?, parse_cursor(call.query.before.as_deref())?);
    let page = records.history(call.player_id()?, before, MATCHES_PER_PAGE).await?;
    Ok(MatchHistory { next: page.next(), matches: page.items })
}

async fn list_placings(
    database: &Database,
    call: Call<HistoryQuery>,
) -> Result<PlacingHistory, LobbyError> {
    let (records, before) = (database.records()?, parse_cursor(call.query.before.as_deref())?);
    let page = records.placings(call.player_id()?, before, PLACINGS_PER_PAGE).await?;
    Ok(PlacingHistory { next: page.next(), tournaments: page.items })
}

#[derive(Deserialize, JsonSchema)]
struct GraphQuery {
    format: Format,
}

async fn show_graph(
    database: &Database,
    call: Call<GraphQuery>,
) -> Result<RatingGraph, LobbyError> {
    let (records, format) =
        (database.records()?, call.query.format.try_into().map_err(bad_request)?);
    Ok(RatingGraph {
        points: records.rating_points(call.player_id()?, format, POINTS_IN_GRAPH).await?,
    })
}

async fn show_record(database: &Database, call: Call) -> Result<MatchRecord, LobbyError> {
    Ok(database.records()?.match_record(call.match_id()?).await?)
}

#[derive(Deserialize, JsonSchema)]
struct LeaderQuery {
    format: Format,
    #[schemars(range(min = 1, max = LEADER_PAGES))]
    page: Option<u16>,
}

async fn list_leaders(
    database: &Database,
    Call { query, .. }: Call<LeaderQuery>,
) -> Result<Leaderboard, LobbyError> {
    let (records, format) =
        (database.records()?, picas_rules::Format::try_from(query.format).map_err(bad_request)?);
    let page @ 1..=LEADER_PAGES = query.page.unwrap_or(1) else {
        return Err(bad_request(format!("page must be from 1 to {LEADER_PAGES}")).into());
    };
    let mut leaders = records
        .leaders(&database.ladder, format, (page - 1) * LEADERS_PER_PAGE, LEADERS_PER_PAGE + 1)
        .await?;
    let has_more = leaders.len() > usize::from(LEADERS_PER_PAGE) && page < LEADER_PAGES;
    leaders.truncate(usize::from(LEADERS_PER_PAGE));
    Ok(Leaderboard { leaders, next: has_more.then_some(page + 1) })
}

#[derive(Deserialize, JsonSchema)]
struct FeedQuery {
    /// The `cursor` of the answer before. Without it, the feed starts at the first result.
    after: Option<String>,
    #[schemars(range(min = 1, max = MAX_RESULTS_PER_PAGE))]
    limit: Option<u16>,
    /// Whether to include moderators' corrections, each of which repeats its match.
    #[serde(default)]
    corrections: bool,
}

async fn read_feed(
    database: &Database,
    Call { query, .. }: Call<FeedQuery>,
) -> Result<Feed, LobbyError> {
    let limit @ 1..=MAX_RESULTS_PER_PAGE = query.limit.unwrap_or(RESULTS_PER_PAGE) else {
        return Err(bad_request(format!("limit must be from 1 to {MAX_RESULTS_PER_PAGE}")).into());
    };
    let after = parse_cursor(query.after.as_deref())?.unwrap_or_default();
    let page = database.records()?.feed(after, limit, query.corrections).await?;
    let cursor = page.last.unwrap_or(after).to_string();
    Ok(Feed {
        results: page.items.into_iter().map(|(_, entry)| entry).collect(),
        cursor,
        has_more: page.has_more,
    })
}
