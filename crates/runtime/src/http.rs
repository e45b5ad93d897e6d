//! An actix-web app on this thread. `HttpServer` would put it on workers of its own, away from the
//! service's state, and would keep two 8 KiB buffers for each WebSocket.

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use actix_codec::Framed;
use actix_http::{HttpService, Request, h1};
use actix_service::{
    IntoServiceFactory, Service, ServiceFactory, ServiceFactoryExt, fn_service, map_config,
};
use actix_web::dev::AppConfig;
use actix_web::http::StatusCode;
use actix_web::web::ServiceConfig;
use actix_web::{App, HttpResponse, ResponseError};
use picas_protocol::http::Problem;
use picas_protocol::{ErrorCode, Failure};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::Instant;

use crate::{limit, metrics};

/// Room for a storm of reconnections, such as follows the death of another node.
const BACKLOG: u32 = 4096;

/// Longer than the 60 s for which proxies keep an idle upstream, so that they close it first.
const KEEP_ALIVE: Duration = Duration::from_secs(75);

/// The pause after a failed accept, which is most often a full file table.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Open connections that are not WebSockets. A proxy in front needs a few hundred.
pub const PUBLIC_CONNECTIONS: usize = 10_000;

/// Probes and scrapers take a handful.
pub const ADMIN_CONNECTIONS: usize = 256;

/// How long a refused connection has to take its answer.
const REFUSE_WITHIN: Duration = Duration::from_millis(250);

const PROBLEM_JSON: &str = "application/problem+json";

/// Takes over a connection that asked for an upgrade, with any bytes that came after the request.
pub type Upgrade = Rc<dyn Fn(Request, TcpStream, Vec<u8>)>;

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until it is dropped. Without an `upgrade`, such a request's connection is closed.
pub async fn serve(
    listener: TcpListener,
    max_connections: usize,
    routes: impl FnOnce(&mut ServiceConfig),
    upgrade: Option<Upgrade>,
) {
    let not_found = || async {
        HttpError(Failure::new(ErrorCode::NotFound, "there is no such route")).error_response()
    };
    let app = App::new().configure(routes).default_service(actix_web::web::to(not_found));
    let app = app.wrap_fn(|request, routes| {
        let (began, answer) = (Instant::now(), routes.call(request));
        async move { answer.await.inspect(|response| metrics::time_request(response, began)) }
    });
    let app = app.into_factory().map_err(|error: actix_web::Error| error.error_response());
    let upgrade = fn_service(move |(request, framed): (Request, Framed<TcpStream, h1::Codec>)| {
        let parts = framed.into_parts();
        if let Some(upgrade) = &upgrade {
            upgrade(request, parts.io, parts.read_buf.to_vec());
        }
        std::future::ready(Ok::<(), actix_http::Error>(()))
    });
    let http = HttpService::build().keep_alive(KEEP_ALIVE).upgrade(upgrade);
    let http = http.h1(map_config(app, |()| AppConfig::default()));
    let http = http.new_service(()).await.expect("the app has no step that can fail");
    limit::declare(&["connections_per_node"]);
    // Each connection holds a clone, so this counts them.
    let open = Rc::new(());
    loop {
        match listener.accept().await {
            Ok((stream, _)) if Rc::strong_count(&open) > max_connections => {
                limit::count_hit("connections_per_node");
                HttpError(Failure::server_full()).send(stream);
            }
            Ok((stream, peer)) => {
                let _ = stream.set_nodelay(true);
                let (connection, counted) = (http.call((stream, Some(peer))), open.clone());
                tokio::task::spawn_local(async move { (connection.await, drop(counted)) });
            }
            Err(error) => {
                tracing::warn!(%error, "can't accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

/// A failure, as an HTTP answer.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct HttpError(#[from] pub Failure);

impl HttpError {
    pub fn new(code: ErrorCode, detail: impl ToString) -> Self {
        Self(Failure::new(code, detail))
    }

    /// Answers on a connection that no HTTP service holds, and closes it.
    pub fn send(&self, mut stream: TcpStream) {
        let (status, body) = (self.status_code(), self.body());
        let wait = self.0.retry_after_ms.or(status.is_server_error().then_some(1));
        let wait =
            wait.map(|ms| format!("Retry-After: {}\r\n", ms.div_ceil(1000))).unwrap_or_default();
        let head = format!("{wait}Content-Type: {PROBLEM_JSON}\r\nContent-Length: {}", body.len());
        let response = format!("HTTP/1.1 {status}\r\nConnection: close\r\n{head}\r\n\r\n{body}");
        tokio::task::spawn_local(tokio::time::timeout(REFUSE_WITHIN, async move {
            stream.write_all(response.as_bytes()).await?;
            stream.shutdown().await?;
            // Closing with the request unread would reset the connection, and might lose the answer.
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        }));
    }

    /// Each refusal passes here once.
    fn body(&self) -> String {
        metrics::count_refusal(self.0.code);
        let status = self.status_code();
        let problem = Problem {
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: self.0.code,
            detail: self.0.message.clone(),
        };
        serde_json::to_string(&problem).expect("a problem is plain data")
    }
}

impl ResponseError for HttpError {
    fn status_code(&self) -> StatusCode {
        match self.0.code {
            ErrorCode::Unauthorized => StatusCode::UNAUTHORIZED,
            ErrorCode::Banned
            | ErrorCode::NameFixed
            | ErrorCode::SwitchedOff
            | ErrorCode::WrongPassword => StatusCode::FORBIDDEN,
            ErrorCode::NotFound
            | ErrorCode::NoSuchMatch
            | ErrorCode::NoSuchPlayer
            | ErrorCode::OfferGone => StatusCode::NOT_FOUND,
            ErrorCode::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            ErrorCode::AlreadyPlaying
            | ErrorCode::AlreadyRegistered
            | ErrorCode::KeyReused
            | ErrorCode::MatchLive
            | ErrorCode::NameTaken => StatusCode::CONFLICT,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            ErrorCode::NoDatabase => StatusCode::NOT_IMPLEMENTED,
            ErrorCode::Unavailable | ErrorCode::Maintenance | ErrorCode::ServerFull => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::BAD_REQUEST,
        }
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if let Some(ms) = self.0.retry_after_ms {
            response.insert_header(("retry-after", ms.div_ceil(1000)));
        }
        if self.0.code == ErrorCode::Unauthorized {
            response.insert_header(("www-authenticate", "Bearer"));
        }
        response
            .content_type(PROBLEM_JSON)
            .insert_header(("cache-control", "no-store"))
            .body(self.body())
    }
}
