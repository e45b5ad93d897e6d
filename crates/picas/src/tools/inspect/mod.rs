//! `picas inspect`: finds the log of a match or a tournament, and prints it.

mod timeline;
mod tournament;
mod words;

use std::process::ExitCode;

use clap::Args;
use picas_protocol::{MatchId, TournamentId};
use picas_records::{Error, Records};
use picas_schema::tournament::log::{self, ReplayedLog};

use super::target::{Target, inspect};
use crate::record_flags::DatabaseFlag;

#[derive(Args)]
pub struct Flags {
    /// The id of a match or a tournament, or a link that ends with it
    #[arg(value_name = "ID", value_parser = ids)]
    ids: (MatchId, TournamentId),
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    database: DatabaseFlag,
}

/// Reads the log from the store or, once the store has dropped it, from the database.
pub async fn run(Flags { ids, target, database }: Flags) -> Result<ExitCode, String> {
    let not_in_store = match print_from_store(ids, &target).await {
        Ok(printed) => return printed.map(|()| ExitCode::SUCCESS),
        Err(cause) => cause,
    };
    let data_dir = target.redis.settings()?.is_none().then_some(&*target.data_dir);
    let Some(address) = database.address(data_dir.filter(|folder| folder.is_dir()))? else {
        return Err(format!(
            "{not_in_store}; to look in the database too, give --database or run this in a lobby pod"
        ));
    };
    match print_from_database(ids, &Records::without_migrating(address.clone())).await {
        Ok(printed) => printed.map(|()| ExitCode::SUCCESS),
        Err(Error::Refused(_)) => Err(format!("{not_in_store}, and {address} has no record of it")),
        Err(cause) => Err(format!("{not_in_store}; {address}: {cause}")),
    }
}

/// The outer error says why no log was found, and the inner one why it can't be printed.
async fn print_from_store(
    (id, tournament): (MatchId, TournamentId),
    target: &Target,
) -> Result<Result<(), String>, String> {
    let store = target.open()?.store;
    let cluster = inspect(&*store).await?;
    let find = async |name: &str| {
        let log = cluster.log(name).await.map_err(|cause| cause.to_string())?;
        let place = format!("shard {}", cluster.shard_of(name).0);
        Ok::<_, String>((!log.is_empty()).then_some((log, place)))
    };
    if let Some((log, place)) = find(id.as_str()).await? {
        return Ok(timeline::print(id, &log, &place));
    }
    let found = find(&log::name(tournament)).await?;
    let (log, place) = found.ok_or(format!("the store has no match or tournament {id}"))?;
    Ok(match ReplayedLog::replay(&log) {
        Ok(Some(replayed)) => {
            tournament::print(tournament, &log, &replayed, &place);
            Ok(())
        }
        _ => {
            Err("the tournament's log can't be read: it is damaged, or a later release wrote it"
                .into())
        }
    })
}

async fn print_from_database(
    (id, tournament): (MatchId, TournamentId),
    records: &Records,
) -> Result<Result<(), String>, Error> {
    let place = records.address().to_string();
    match picas_lobby::read_archived_log(records, id).await {
        Err(Error::Refused(_)) => {
            let (log, replayed) =
                picas_lobby::read_archived_tournament(records, tournament).await?;
            tournament::print(tournament, &log, &replayed, &place);
            Ok(Ok(()))
        }
        log => Ok(timeline::print(id, &log?, &place)),
    }
}

/// The two kinds of id look alike, so it is read as both.
fn ids(text: &str) -> Result<(MatchId, TournamentId), &'static str> {
    let path = text.split(['?', '#']).next().unwrap_or_default();
    let id = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    Ok((id.parse()?, id.parse()?))
}
