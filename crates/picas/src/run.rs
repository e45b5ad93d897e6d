//! Runs a server process: it opens the ports and the stores, starts the services on this thread, and
//! drains them when the process is told to stop.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use actix_web::web::ServiceConfig;
use picas_cluster::Node;
use picas_presence::Presence;
use picas_protocol::Failure;
use picas_records::{Address, Records};
use picas_runtime::admin::Readiness;
use picas_runtime::http::HttpError;
use picas_runtime::token::Tokens;
use picas_runtime::{BasePath, Listener, admin, http, logs, process};
use picas_store::{Backend, embedded, redis};
use picas_trace::Exporter;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};
use tracing_subscriber::EnvFilter;

use crate::cli::COMMIT;
use crate::environment::Warnings;
use crate::plan::Plan;
use crate::services::{self, Services};

/// How long to wait before exiting, so that the last close frames and bus batches are sent.
const FLUSH_DELAY: Duration = Duration::from_millis(100);

const CHECK_DISK_EVERY: Duration = Duration::from_millis(500);

/// Runs the plan's services until the process is told to stop. An error is a one-line message for
/// the operator.
pub fn run(plan: &Plan, warnings: &Warnings) -> Result<(), String> {
    logs::start(plan.process.log_format, EnvFilter::new(&plan.process.log_level));
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    process::raise_file_limit();
    let _exporter = start_tracing(plan)?;
    actix::System::new().block_on(serve(plan))
}

async fn serve(plan: &Plan) -> Result<(), String> {
    let mut stop =
        pin!(process::stop_signal().map_err(|cause| format!("can't listen for signals: {cause}"))?);
    let backend = open_backend(plan)?;
    let mut public =
        plan.public.as_ref().map(|flags| listen(flags.listen, "--listen")).transpose()?;
    let admin = listen(plan.process.admin_listen, "--admin-listen")?;
    let tokens = match (&plan.tokens, &plan.data_dir) {
        (None, Some(folder)) => Some(own_tokens(folder)?),
        (tokens, _) => tokens.clone(),
    };

    let (serving, can_write) = (Rc::new(RefCell::new(Vec::new())), Rc::new(Cell::new(true)));
    if plan.redis.is_none() {
        spawn_local(watch_disk(backend.clone(), can_write.clone()));
    }
    let nodes = serving.clone();
    let is_ready: Readiness = Rc::new(move || {
        can_write.get() && !nodes.borrow().is_empty() && nodes.borrow().iter().all(Node::is_ready)
    });
    public.iter().for_each(|listener| announce("Picas", listener, &plan.base_path()));
    announce("Admin", &admin, &BasePath::default());
    // The admin port is served first, so that a long migration is not taken for a hung process.
    let routes = admin::routes(is_ready.clone(), COMMIT);
    spawn_local(http::serve(admin, http::ADMIN_CONNECTIONS, BasePath::default(), routes, None));

    let starting = async {
        let records = match &plan.database {
            Some(address) => Some(open_records(address).await?),
            None => None,
        };
        services::start(plan, &backend, tokens, records).await
    };
    let holding = async {
        let refuse = |stream| HttpError(Failure::unavailable()).send(stream);
        Some(public.as_mut()?.hold_requests(refuse).await)
    };
    let services = tokio::select! {
        services = starting => services?,
        Some(never) = holding => match never {},
        () = &mut stop => return Ok(()),
    };
    if let Some(listener) = public {
        serve_public_port(listener, plan, &services, is_ready);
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

fn serve_public_port(listener: Listener, plan: &Plan, services: &Services, is_ready: Readiness) {
    let upgrade = services.presence.as_ref().map(|presence| presence.upgrade(plan.networks()));
    let (lobby, has_presence) = (services.lobby.clone(), upgrade.is_some());
    let routes = move |config: &mut ServiceConfig| {
        admin::health_route(
            config,
            &is_ready,
            &format!("{} ({COMMIT})", env!("CARGO_PKG_VERSION")),
        );
        lobby.iter().for_each(|lobby| lobby.routes(config));
        if has_presence {
            Presence::routes(config);
        }
    };
    spawn_local(http::serve(listener, http::PUBLIC_CONNECTIONS, plan.base_path(), routes, upgrade));
}

/// Keeps `can_write` up to date. A node finds out from its heartbeats that Redis has failed, but the
/// embedded store keeps those in memory.
async fn watch_disk(backend: Backend, can_write: Rc<Cell<bool>>) {
    loop {
        match backend.store.check().await {
            Ok(()) if !can_write.replace(true) => tracing::info!("the data folder works again"),
            Err(cause) if can_write.replace(false) => tracing::error!(%cause, "not ready"),
            _ => {}
        }
        sleep(CHECK_DISK_EVERY).await;
    }
}

fn start_tracing(plan: &Plan) -> Result<Option<Exporter>, String> {
    let Some(url) = plan.process.otlp_endpoint.clone() else { return Ok(None) };
    let (ratio, service) = (plan.process.trace_ratio, plan.service_name());
    let settings =
        picas_trace::Settings { url, ratio, service, version: env!("CARGO_PKG_VERSION") };
    Exporter::start(settings)
        .map(Some)
        .map_err(|cause| format!("can't use --otlp-endpoint: {cause}"))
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

fn listen(address: SocketAddr, flag: &str) -> Result<Listener, String> {
    Listener::bind(address).map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => format!(
            "{address} is already in use: stop what holds it, or choose another with {flag}"
        ),
        _ => format!("can't listen on {address} ({flag}): {cause}"),
    })
}

fn announce(what: &str, listener: &Listener, base: &BasePath) {
    if let Ok(address) = listener.local_addr() {
        // Ignore errors, because a closed standard output is no reason to stop the server.
        let _ = writeln!(io::stdout(), "{what} is at http://{address}{base}");
    }
}
