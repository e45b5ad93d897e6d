//! The routes from which moderators read.

use picas_protocol::Name;
use picas_protocol::moderation::{AuditLog, FoundPlayers, ModerationQueue, PlayerFile};
use schemars::JsonSchema;
use serde::Deserialize;

use super::evidence::StoredRecord;
use super::state::Moderation;
use crate::api::{Bearer, Call, Operation, Routes, bad_request, parse_cursor};
use crate::error::LobbyError;
use crate::results::HistoryQuery;

const ACTIONS_PER_PAGE: u16 = 50;

pub fn routes(routes: &mut Routes<Moderation>) {
    let get = |path, summary| Operation::get(path, summary).by(Bearer::Moderator);
    routes.add(get("/operator/queue", "The players who have open reports"), show_queue);
    routes.add(get("/operator/players", "Find players by name or by subject"), search);
    routes.add(
        get("/operator/players/{id}", "A player's reports, evidence and sanctions"),
        show_player,
    );
    routes.add(get("/operator/audit", "What moderators have done, newest first"), list_actions);
}

async fn show_queue(moderation: &Moderation, _: Call) -> Result<ModerationQueue, LobbyError> {
    Ok(moderation.database.records()?.moderation_queue().await?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchQuery {
    /// The start of an account's name, or the whole of a guest's. Letter case does not matter.
    name: Option<String>,
    /// A player's id on the host platform.
    subject: Option<String>,
}

async fn search(
    moderation: &Moderation,
    call: Call<SearchQuery>,
) -> Result<FoundPlayers, LobbyError> {
    let records = moderation.database.records()?;
    // A text that can't be a name or a subject is nobody's.
    let found = match call.query {
        SearchQuery { name: Some(name), subject: None } => match Name::parse_existing(&name) {
            Ok(name) => records.find_players(&name).await?,
            Err(_) => Vec::new(),
        },
        SearchQuery { name: None, subject: Some(subject) } => {
            match moderation
                .platform
                .as_ref()
                .and_then(|platform| platform.identity(&subject, None).ok())
            {
                Some(identity) => records.find_by_subject(&identity).await?.into_iter().collect(),
                None => Vec::new(),
            }
        }
        _ => return Err(bad_request("give either name or subject").into()),
    };
    Ok(FoundPlayers { players: found.into_iter().map(Into::into).collect() })
}

async fn show_player(moderation: &Moderation, call: Call) -> Result<PlayerFile, LobbyError> {
    let (records, id) = (moderation.database.records()?, call.player_id()?);
    Ok(PlayerFile {
        details: records.member(id).await?.into(),
        reports: records.reports_about(id).await?,
        evidence: records
            .play_record(id)
            .await?
            .map(|text| StoredRecord::decode(&text).evidence())
            .filter(|evidence| evidence.guesses > 0),
        actions: records.actions_on(id, ACTIONS_PER_PAGE).await?,
    })
}

async fn list_actions(
    moderation: &Moderation,
    call: Call<HistoryQuery>,
) -> Result<AuditLog, LobbyError> {
    let (records, before) =
        (moderation.database.records()?, parse_cursor(call.query.before.as_deref())?);
    let page = records.audit_log(before, ACTIONS_PER_PAGE).await?;
    Ok(AuditLog { next: page.next(), actions: page.items })
}
