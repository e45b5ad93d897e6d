//! `picas status`: the nodes, their releases and their shares.

use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::Args;
use picas_cluster::{Condition, Member, Role, maintenance, redis};

use super::table::{self, say};
use super::target::look_into;
use crate::store_flags::RedisFlags;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    redis: RedisFlags,
}

pub async fn run(flags: Flags) -> Result<ExitCode, String> {
    let no_redis = "status needs --redis URL (or PICAS_REDIS); a lone `serve` has its /metrics";
    let backend = redis::connect(flags.redis.settings()?.ok_or(no_redis)?);
    let store = backend.map_err(|cause| cause.to_string())?.store;
    let cluster = look_into(&*store).await?;
    let (members, maintenance) = tokio::try_join!(cluster.members(), maintenance::read(&*store))
        .map_err(|cause| cause.to_string())?;

    let heading = ["NODE", "HOST", "VERSION", "STATE", "SHARDS", "MATCHES", "PLAYERS"];
    let rows = [heading.map(String::from)].into_iter().chain(members.iter().map(row));
    table::print(&rows.collect::<Vec<_>>());

    let alive = || members.iter().filter(|member| member.condition != Condition::Silent);
    let owned: usize = alive().map(|member| member.shards).sum();
    let matches: u64 = alive().map(|member| member.bulletin.matches).sum();
    let players: u64 = alive().map(|member| member.bulletin.online).sum();
    let shards = cluster.shards;
    say(format!(
        "\nShards owned: {owned} of {shards}. Live matches: {matches}. Players: {players}."
    ));
    let versions: BTreeSet<_> = alive().map(|member| &member.version).collect();
    if versions.len() > 1 {
        say(format!("{} releases are running.", versions.len()));
    }
    if let Some(maintenance) = maintenance {
        let notice = maintenance.notice.map(|text| format!(" Notice: {text:?}"));
        say(format!("Maintenance is on.{}", notice.unwrap_or_default()));
    }
    let is_served = |role: &Role| {
        members.iter().any(|it| it.id.role() == *role && it.condition == Condition::Serving)
    };
    let missing: Vec<_> = Role::ALL.into_iter().filter(|role| !is_served(role)).collect();
    missing.iter().for_each(|role| say(format!("No {} node is serving.", role.name())));
    Ok(if missing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn row(member: &Member) -> [String; 7] {
    let Member { id, host, version, condition, shards, bulletin } = member;
    let state = match condition {
        Condition::Serving if bulletin.is_full => "full",
        Condition::Serving => "serving",
        Condition::Draining => "draining",
        Condition::Silent => "silent",
    };
    let figure = |role: Role, figure: String| {
        if id.role() == role && *condition != Condition::Silent { figure } else { "-".into() }
    };
    [
        id.to_string(),
        if host.is_empty() { "-".into() } else { host.clone() },
        version.clone(),
        state.into(),
        figure(Role::Match, shards.to_string()),
        figure(Role::Match, bulletin.matches.to_string()),
        figure(Role::Presence, bulletin.online.to_string()),
    ]
}
