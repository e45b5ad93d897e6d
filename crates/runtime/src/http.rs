//! Serves an actix-web app on the current thread.
//!
//! actix-web's own `HttpServer` is not used, because it would run the app on worker threads that
//! cannot reach the service's state, and it would keep two 8 KiB buffers for each WebSocket.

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

/// The length of the accept queue. It allows for the burst of reconnections that follows the death
/// of another node.
const BACKLOG: u32 = 4096;

/// How long an idle connection is kept. Proxies usually keep an idle upstream connection for 60 s.
/// Outlasting them avoids closing a connection just as a proxy reuses it.
const KEEP_ALIVE: Duration = Duration::from_secs(75);

/// The pause after a failed accept, which usually means that the process has run out of file
/// descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The most open connections on the public port, not counting WebSockets. A reverse proxy needs
/// only a few hundred.
pub const PUBLIC_CONNECTIONS: usize = 10_000;

/// The most open connections on the admin port. Health probes and metrics scrapers need only a few.
pub const ADMIN_CONNECTIONS: usize = 256;

/// How long a refused connection is kept open for the client to read the error response.
const REFUSAL_TIMEOUT: Duration = Duration::from_millis(250);

const PROBLEM_JSON: &str = "application/problem+json";

/// A callback that takes over a connection whose request asked for a protocol upgrade. It gets the
/// request, the TCP stream, and any bytes already read beyond the request.
pub type Upgrade = Rc<dyn Fn(Request, TcpStream, Vec<u8>)>;

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves HTTP until the future is dropped. If `upgrade` is `None`, a connection that asks for an
/// upgrade is closed.
pub async fn serve(
    listener: TcpListener,
    max_connections: usize,
    routes: impl FnOnce(&mut ServiceConfig),
    upgrade: Option<Upgrade>,
) {
    let not_found = actix_web::web::to(async || HttpError::no_such_route().error_response());
    let app = App::new().default_service(not_found).configure(routes);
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
    // Each connection holds a clone of this, so its reference count tracks the open connections.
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

/// Wraps a protocol [`Failure`] so that it can be sent as an HTTP error response, with a matching
/// status code and an `application/problem+json` body.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct HttpError(#[from] pub Failure);

impl HttpError {
    pub fn new(code: ErrorCode, detail: impl ToString) -> Self {
        Self(Failure::new(code, detail))
    }

    pub fn no_such_route() -> Self {
        Self::new(ErrorCode::NotFound, "there is no such route")
    }

    /// Writes this error to a raw TCP stream that actix-web is not handling, and then closes it.
    pub fn send(&self, mut stream: TcpStream) {
        let (status, body) = (self.status_code(), self.body());
        let wait = self.0.retry_after_ms.or(status.is_server_error().then_some(1));
        let wait =
            wait.map(|ms| format!("Retry-After: {}\r\n", ms.div_ceil(1000))).unwrap_or_default();
        let head = format!("{wait}Content-Type: {PROBLEM_JSON}\r\nContent-Length: {}", body.len());
        let response = format!("HTTP/1.1 {status}\r\nConnection: close\r\n{head}\r\n\r\n{body}");
        tokio::task::spawn_local(tokio::time::timeout(REFUSAL_TIMEOUT, async move {
            stream.write_all(response.as_bytes()).await?;
            stream.shutdown().await?;
            // Read and discard the request. Closing with unread data would reset the connection,
            // and the client might never see the response.
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        }));
    }

    /// Builds the response's body. Every error response calls this exactly once, so it is also
    /// where refusals are counted.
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
