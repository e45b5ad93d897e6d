//! The routes by which a host platform makes matches, reads results and moderates.

use actix_web::http::{Method, StatusCode};
use picas_protocol::account::Membership;
use picas_protocol::operator::{CreatedMatch, Feed, Moderation, NewMatch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::call::{bad_request, name, place};
use super::{Answer, Api, Bearer, Call, Operation};

const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;

const RESULTS_PER_PAGE: u16 = 100;
const MAX_RESULTS_PER_PAGE: u16 = 1000;

pub fn declare(api: &mut Api) {
    let create = Operation::post("/operator/matches", "Start a match between two players");
    api.add(
        Operation { header: Some(IDEMPOTENCY_KEY), ..create.by(Bearer::Operator) },
        create_match,
    );
    let feed = Operation::get("/operator/results", "Every result, once, in order");
    api.add(feed.by(Bearer::Operator), read_feed);
    let moderation =
        Operation::new(Method::PATCH, "/operator/players/{id}", "Rename or ban a player");
    api.add(moderation.by(Bearer::Operator), moderate);
    let deletion =
        Operation::post("/operator/players/{id}/delete", "Delete a player's data, for good");
    api.add(Operation { status: StatusCode::NO_CONTENT, ..deletion.by(Bearer::Operator) }, delete);
}

async fn create_match(call: Call<(), NewMatch>) -> Answer<CreatedMatch> {
    let key = call.request.headers().get(IDEMPOTENCY_KEY).map(|value| value.as_bytes());
    let key = key.filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len())).ok_or_else(|| {
        bad_request(format!("send an {IDEMPOTENCY_KEY} header of 1 to {MAX_KEY_BYTES} bytes"))
    })?;
    call.lobby.arrange(key, &call.body).await
}

#[derive(Deserialize, JsonSchema)]
struct FeedQuery {
    /// The `cursor` of the answer before. Without it, the feed starts at the first result.
    after: Option<String>,
    #[schemars(range(min = 1, max = MAX_RESULTS_PER_PAGE))]
    limit: Option<u16>,
}

async fn read_feed(Call { lobby, query, .. }: Call<FeedQuery>) -> Answer<Feed> {
    let limit @ 1..=MAX_RESULTS_PER_PAGE = query.limit.unwrap_or(RESULTS_PER_PAGE) else {
        return Err(bad_request(format!("limit must be from 1 to {MAX_RESULTS_PER_PAGE}")).into());
    };
    let after = place(query.after.as_deref())?.unwrap_or_default();
    let page = lobby.records()?.feed(after, limit).await?;
    let cursor = page.last.unwrap_or(after).to_string();
    Ok(Feed { results: page.items, cursor, has_more: page.has_more })
}

async fn moderate(call: Call<(), Moderation>) -> Answer<Membership> {
    let (records, new_name) =
        (call.lobby.records()?, call.body.name.as_deref().map(name).transpose()?);
    let member = records.moderate(call.player_id()?, new_name.as_ref(), call.body.banned).await?;
    tracing::info!(player = %member.player.id, banned = member.banned, renamed = new_name.is_some(), "moderated");
    call.lobby.enforce(&member).await;
    Ok(member.into())
}

async fn delete(call: Call) -> Answer<()> {
    let records = call.lobby.records()?;
    let player = records.member(call.player_id()?).await?.player.id;
    call.lobby.enforce(&records.delete(player).await?).await;
    tracing::info!(%player, "deleted");
    Ok(())
}
