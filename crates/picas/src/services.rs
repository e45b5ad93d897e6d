//! Starts and drains the services that run in this process.

use std::time::Duration;

use picas_cluster::{Host, Node, Role};
use picas_lobby::Lobby;
use picas_match::Matches;
use picas_presence::Presence;
use picas_records::Records;
use picas_runtime::process;
use picas_runtime::token::Tokens;
use picas_store::Backend;
use tokio::time::timeout;

use crate::cli::COMMIT;
use crate::plan::Plan;

/// How long to wait for each node to join the cluster before serving the public port anyway.
/// Joining normally takes one round trip.
const JOIN_TIMEOUT: Duration = Duration::from_secs(2);

/// File descriptors that WebSockets may not use, so that some remain for the store, the admin port
/// and plain HTTP.
const RESERVED_FILES: usize = 512;

/// The services that run in this process, and their cluster nodes.
#[derive(Default)]
pub struct Services {
    pub nodes: Vec<Node>,
    pub lobby: Option<Lobby>,
    matches: Option<Matches>,
    pub presence: Option<Presence>,
}

pub async fn start(
    plan: &Plan,
    backend: &Backend,
    tokens: Option<Tokens>,
    records: Option<Records>,
) -> Result<Services, String> {
    if plan.lobby.is_some() {
        picas_lobby::prepare_site();
    }
    let mut services = Services::default();
    let mut connect = async |role| {
        let node = Node::connect(Host::local(backend.clone()), role)
            .await
            .map_err(|cause| cause.to_string())?;
        tracing::info!(node = %node.id(), version = env!("CARGO_PKG_VERSION"), commit = COMMIT, "started");
        services.nodes.push(node.clone());
        Ok::<_, String>(node)
    };
    if let Some((flags, tokens)) = plan.presence.as_ref().zip(tokens.clone()) {
        let node = connect(Role::Presence).await?;
        node.set_linger(flags.linger);
        let (max_sockets, guests) = (socket_limit(flags.max_sockets.get()), plan.access.guests);
        let settings = picas_presence::Settings { tokens, max_sockets, guests };
        services.presence = Some(Presence::start(node, settings));
    }
    if let Some(flags) = &plan.matches {
        let settings = picas_match::Settings {
            retention: flags.retention,
            max_matches: flags.max_matches.get(),
        };
        services.matches = Some(Matches::start(connect(Role::Match).await?, settings));
    }
    if let Some((flags, tokens)) = plan.lobby.as_ref().zip(tokens) {
        let settings = picas_lobby::Settings {
            grace: flags.grace,
            prune_logs_after: flags.prune_logs_after,
            socket_url: plan.socket_url(),
            base_path: plan.base_path(),
            tokens,
            networks: plan.networks(),
            records,
            access: plan.access.clone(),
            ladder: flags.ladder.ladder(),
            host_site: flags.host.site(),
            webhook: plan.webhook.clone(),
        };
        services.lobby = Some(Lobby::start(connect(Role::Lobby).await?, settings));
    }
    // Refresh each node twice, so that nodes that start together have all seen each other.
    for node in services.nodes.iter().chain(&services.nodes) {
        let _ = timeout(JOIN_TIMEOUT, node.refresh()).await;
    }
    Ok(services)
}

impl Services {
    /// Drains each service in turn. Matches drain before presence, so that they can store the
    /// clocks while their players are still connected.
    pub async fn drain(&self) {
        if let Some(lobby) = &self.lobby {
            lobby.drain().await;
        }
        if let Some(matches) = &self.matches {
            matches.drain().await;
        }
        if let Some(presence) = &self.presence {
            presence.drain().await;
        }
    }
}

/// Returns how many WebSockets to allow: `wanted`, or fewer if the limit on open files requires it.
/// A process with no file descriptors left could neither reconnect to Redis nor answer health
/// probes.
fn socket_limit(wanted: usize) -> usize {
    let files = process::raise_file_limit().and_then(|files| usize::try_from(files).ok());
    let room = files.map_or(wanted, |files| (files - (files / 4).min(RESERVED_FILES)).min(wanted));
    if room < wanted {
        tracing::info!(
            max_sockets = room,
            "the limit on open files leaves room for fewer sockets than --max-sockets"
        );
    }
    room
}
