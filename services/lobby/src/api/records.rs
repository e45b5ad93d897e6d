//! The routes that show profiles, history and ratings.

use picas_protocol::Format;
use picas_protocol::record::{Leaderboard, MatchHistory, MatchRecord, Profile, RatingGraph};
use schemars::JsonSchema;
use serde::Deserialize;

use super::call::{bad_request, place};
use super::{Answer, Api, Call, Operation};

const MATCHES_PER_PAGE: u16 = 20;
const POINTS_IN_GRAPH: u16 = 500;
const LEADERS_PER_PAGE: u16 = 50;

/// A page costs as much as all before it.
const LEADER_PAGES: u16 = 20;

pub fn declare(api: &mut Api) {
    let get = Operation::get;
    api.add(get("/players/{id}", "A player's wins, losses and ratings"), show_profile);
    api.add(get("/players/{id}/matches", "A player's matches, newest first"), list_history);
    api.add(get("/players/{id}/ratings", "How a rating has moved"), show_graph);
    api.add(get("/matches/{id}/record", "A match as it was recorded"), show_record);
    api.add(get("/leaderboard", "The best-rated accounts in a format"), list_leaders);
}

async fn show_profile(call: Call) -> Answer<Profile> {
    Ok(call.lobby.records()?.profile(call.player_id()?).await?)
}

#[derive(Deserialize, JsonSchema)]
pub struct HistoryQuery {
    /// The `next` of the page before.
    pub before: Option<String>,
}

async fn list_history(call: Call<HistoryQuery>) -> Answer<MatchHistory> {
    let (records, before) = (call.lobby.records()?, place(call.query.before.as_deref())?);
    let page = records.history(call.player_id()?, before, MATCHES_PER_PAGE).await?;
    Ok(MatchHistory { next: page.next(), matches: page.items })
}

#[derive(Deserialize, JsonSchema)]
struct GraphQuery {
    format: Format,
}

async fn show_graph(call: Call<GraphQuery>) -> Answer<RatingGraph> {
    let (records, format) =
        (call.lobby.records()?, call.query.format.try_into().map_err(bad_request)?);
    Ok(RatingGraph {
        points: records.rating_points(call.player_id()?, format, POINTS_IN_GRAPH).await?,
    })
}

async fn show_record(call: Call) -> Answer<MatchRecord> {
    Ok(call.lobby.records()?.match_record(call.match_id()?).await?)
}

#[derive(Deserialize, JsonSchema)]
struct LeaderQuery {
    format: Format,
    #[schemars(range(min = 1, max = LEADER_PAGES))]
    page: Option<u16>,
}

async fn list_leaders(Call { lobby, query, .. }: Call<LeaderQuery>) -> Answer<Leaderboard> {
    let (records, format) =
        (lobby.records()?, picas_rules::Format::try_from(query.format).map_err(bad_request)?);
    let page @ 1..=LEADER_PAGES = query.page.unwrap_or(1) else {
        return Err(bad_request(format!("page must be from 1 to {LEADER_PAGES}")).into());
    };
    let mut leaders =
        records.leaders(format, (page - 1) * LEADERS_PER_PAGE, LEADERS_PER_PAGE + 1).await?;
    let has_more = leaders.len() > usize::from(LEADERS_PER_PAGE) && page < LEADER_PAGES;
    leaders.truncate(usize::from(LEADERS_PER_PAGE));
    Ok(Leaderboard { leaders, next: has_more.then_some(page + 1) })
}
