//! Starts the services of a plan on this thread, and drains them when the process is told to stop.

use std::cell::RefCell;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Host, Node, Role};
use picas_lobby::Lobby;
use picas_match::Matches;
use picas_presence::Presence;
use picas_records::{Address, Records};
use picas_runtime::token::Tokens;
use picas_runtime::{admin, http, logs, process};
use picas_store::Backend;
use picas_store::{embedded, redis};
use tokio::net::TcpListener;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};
use tracing_subscriber::EnvFilter;

use crate::cli::Plan;

/// How long to wait before exiting, so that the last close frames and bus batches are sent.
const FLUSH_DELAY: Duration = Duration::from_millis(100);

/// How long to wait for each node to join the cluster before serving the public port anyway.
/// Joining normally takes one round trip.
const JOIN_TIMEOUT: Duration = Duration::from_secs(2);

/// File descriptors that WebSockets may not use, so that some remain for the store, the admin port
/// and plain HTTP.
const RESERVED_FILES: usize = 512;

/// The services that run in this process, and their cluster nodes.
#[derive(Default)]
struct Services {
    nodes: Vec<Node>,
    lobby: Option<Lobby>,
    matches: Option<Matches>,
    presence: Option<Presence>,
}

/// Runs the plan's services until the process is told to stop. An error is a one-line message for
/// the operator.
pub async fn run(plan: Plan) -> Result<(), String> {
    logs::start(plan.process.log_format, EnvFilter::new(&plan.process.log_level));
    process::raise_file_limit();
    let mut stop =
        pin!(process::stop_signal().map_err(|cause| format!("can't listen for signals: {cause}"))?);
    let backend = open_backend(&plan)?;
    let public = plan.public.as_ref().map(|flags| listen(flags.listen, "--listen")).transpose()?;
    let admin = listen(plan.process.admin_listen, "--admin-listen")?;
    let tokens = match (&plan.tokens, &plan.data_dir) {
        (None, Some(folder)) => Some(own_tokens(folder)?),
        (tokens, _) => tokens.clone(),
    };

    let records = match &plan.database {
        Some(address) => Some(open_records(address).await?),
        None => None,
    };

    let serving: Rc<RefCell<Vec<Node>>> = Rc::default();
    let nodes = serving.clone();
    let is_ready = move || !nodes.borrow().is_empty() && nodes.borrow().iter().all(Node::is_ready);
    public.iter().for_each(|listener| announce("Picas", listener));
    announce("Admin", &admin);
    spawn_local(http::serve(
        admin,
        http::ADMIN_CONNECTIONS,
        admin::routes(Rc::new(is_ready)),
        None,
    ));

    let services = tokio::select! {
        services = start(&plan, &backend, tokens, records) => services?,
        () = &mut stop => return Ok(()),
    };
    if let Some(listener) = public {
        let (lobby, upgrade) = (
            services.lobby.clone(),
            services.presence.as_ref().map(|presence| presence.upgrade(plan.networks())),
        );
        let has_presence = upgrade.is_some();
        let routes = move |config: &mut actix_web::web::ServiceConfig| {
            lobby.iter().for_each(|lobby| lobby.routes(config));
            if has_presence {
                Presence::routes(config);
            }
        };
        spawn_local(http::serve(listener, http::PUBLIC_CONNECTIONS, routes, upgrade));
    }
    serving.replace(services.nodes.clone());

    stop.await;
    serving.take();
    tracing::info!("draining");
    if timeout(plan.process.drain_timeout, services.drain()).await.is_err() {
        tracing::warn!("the drain took too long; the other nodes take over as after a crash");
    }
    sleep(FLUSH_DELAY).await;
    Ok(())
}

async fn start(
    plan: &Plan,
    backend: &Backend,
    tokens: Option<Tokens>,
    records: Option<Records>,
) -> Result<Services, String> {
    let mut services = Services::default();
    let mut connect = async |role| {
        let node = Node::connect(Host::local(backend.clone()), role)
            .await
            .map_err(|cause| cause.to_string())?;
        tracing::info!(node = %node.id(), version = env!("CARGO_PKG_VERSION"), "started");
        services.nodes.push(node.clone());
        Ok::<_, String>(node)
    };
    if let Some((flags, tokens)) = plan.presence.as_ref().zip(tokens.clone()) {
        let node = connect(Role::Presence).await?;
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
            socket_url: flags.socket_url.clone(),
            tokens,
            networks: plan.networks(),
            records,
            access: plan.access.clone(),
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
    async fn drain(&self) {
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

fn open_backend(plan: &Plan) -> Result<Backend, String> {
    match (&plan.redis, &plan.data_dir) {
        (Some(settings), _) => redis::connect(settings.clone()).map_err(|cause| cause.to_string()),
        (None, Some(folder)) => embedded::open(folder).map_err(|cause| cause.to_string()),
        (None, None) => unreachable!("a plan has a store"),
    }
}

/// Opens and migrates the database. Only a misconfigured database stops the start. If it is just
/// unreachable, the lobby logs that and keeps trying.
async fn open_records(address: &Address) -> Result<Records, String> {
    let records = Records::new(address.clone());
    match records.prepare().await {
        Err(picas_records::Error::Unusable(cause)) => Err(format!("{address}: {cause}")),
        _ => Ok(records),
    }
}

fn own_tokens(folder: &Path) -> Result<Tokens, String> {
    let path = folder.join("token.key");
    let tokens = std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .and_then(|()| Tokens::load_or_create(&path));
    tokens.map_err(|cause| format!("can't keep the token key in {}: {cause}", path.display()))
}

fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener, String> {
    http::listen(address).map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => format!(
            "{address} is already in use: stop what holds it, or choose another with {flag}"
        ),
        _ => format!("can't listen on {address} ({flag}): {cause}"),
    })
}

fn announce(what: &str, listener: &TcpListener) {
    if let Ok(address) = listener.local_addr() {
        // Ignore errors, because a closed standard output is no reason to stop the server.
        let _ = writeln!(io::stdout(), "{what} is at http://{address}");
    }
}
