//! `picas status`: lists the cluster's nodes with their versions, shards and load.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use clap::Args;
use picas_cluster::{Member, NodeCondition, Role};
use picas_schema::maintenance;
use picas_schema::stats::{self, NodeStats};
use picas_store::redis;

use super::table::{self, print_line};
use super::target::inspect;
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
    let cluster = inspect(&*store).await?;
    let (members, maintenance) = tokio::try_join!(cluster.members(), maintenance::read(&*store))
        .map_err(|cause| cause.to_string())?;
    let ids = members.iter().map(|member| member.id).collect();
    let stats = stats::read(&*store, ids).await.map_err(|cause| cause.to_string())?;
    let stats: BTreeMap<_, _> = stats.into_iter().collect();
    let stats_of = |member: &Member| stats.get(&member.id).cloned().unwrap_or_default();

    let heading = ["NODE", "HOST", "VERSION", "STATE", "SHARDS", "MATCHES", "PLAYERS"];
    let rows = members.iter().map(|member| row(member, &stats_of(member)));
    let rows = [heading.map(String::from)].into_iter().chain(rows);
    table::print(&rows.collect::<Vec<_>>());

    let alive = || members.iter().filter(|member| member.condition != NodeCondition::Silent);
    let owned: usize = alive().map(|member| member.shards).sum();
    let matches: u64 = alive().map(|member| stats_of(member).matches).sum();
    let players: u64 = alive().map(|member| stats_of(member).online).sum();
    let shards = cluster.shards;
    print_line(format!(
        "\nShards owned: {owned} of {shards}. Live matches: {matches}. Players: {players}."
    ));
    let versions: BTreeSet<_> = alive().map(|member| &member.version).collect();
    if versions.len() > 1 {
        print_line(format!("{} releases are running.", versions.len()));
    }
    if let Some(maintenance) = maintenance {
        let notice = maintenance.notice.map(|text| format!(" Notice: {text:?}"));
        print_line(format!("Maintenance is on.{}", notice.unwrap_or_default()));
    }
    let is_served = |role: &Role| {
        members
            .iter()
            .any(|member| member.id.role() == *role && member.condition == NodeCondition::Serving)
    };
    let missing: Vec<_> = Role::ALL.into_iter().filter(|role| !is_served(role)).collect();
    missing.iter().for_each(|role| print_line(format!("No {} node is serving.", role.name())));
    Ok(if missing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn row(member: &Member, stats: &NodeStats) -> [String; 7] {
    let Member { id, host, version, condition, shards } = member;
    let state = match condition {
        NodeCondition::Serving if stats.is_full => "full",
        NodeCondition::Serving => "serving",
        NodeCondition::Draining => "draining",
        NodeCondition::Silent => "silent",
    };
    let figure = |role: Role, figure: String| {
        if id.role() == role && *condition != NodeCondition::Silent { figure } else { "-".into() }
    };
    [
        id.to_string(),
        if host.is_empty() { "-".into() } else { host.clone() },
        version.clone(),
        state.into(),
        figure(Role::Match, shards.to_string()),
        figure(Role::Match, stats.matches.to_string()),
        figure(Role::Presence, stats.online.to_string()),
    ]
}
