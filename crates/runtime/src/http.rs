//! Serves an actix-web app on the current thread.
//!
//! actix-web's own `HttpServer` is not used, because it would run the app on worker threads that
//! cannot reach the service's state, and it would keep two 8 KiB buffers for each WebSocket.

use std::rc::Rc;
use std::time::Duration;

use actix_codec::Framed;
use actix_http::{HttpService, Request, RequestHead, h1};
use actix_service::{
    IntoServiceFactory, Service, ServiceFactory, ServiceFactoryExt, fn_service, map_config,
};
use actix_web::dev::AppConfig;
use actix_web::http::header::LOCATION;
use actix_web::http::{StatusCode, Uri};
use actix_web::web::ServiceConfig;
use actix_web::{App, HttpResponse, ResponseError};
use picas_protocol::http::Problem;
use picas_protocol::{ErrorCode, Failure};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::admin::HEALTH_PATH;
use crate::{BasePath, Listener, limit, metrics};

/// How long an idle connection is kept. Google Cloud's balancer keeps an idle upstream connection
/// for 600 s, and other proxies for less. Outlasting them avoids closing a connection just as a
/// proxy reuses it.
const KEEP_ALIVE: Duration = Duration::from_secs(650);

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

/// Serves HTTP until the future is dropped. The routes and `upgrade` see each path without `base`.
/// If `upgrade` is `None`, a connection that asks for an upgrade is closed.
pub async fn serve(
    mut listener: Listener,
    max_connections: usize,
    base: BasePath,
    routes: impl FnOnce(&mut ServiceConfig),
    upgrade: Option<Upgrade>,
) {
    let not_found = actix_web::web::to(async || HttpError::no_such_route().error_response());
    let (app, app_base) = (App::new().default_service(not_found).configure(routes), base.clone());
    let app = app.wrap_fn(move |mut request, routes| {
        let began = Instant::now();
        let answer = match strip_base(&app_base, request.head_mut()) {
            Ok(target) => {
                request.match_info_mut().get_mut().update(&target);
                Ok(routes.call(request))
            }
            Err(refusal) => {
                let response = redirect_home(&app_base, request.uri());
                Err(request.into_response(response.unwrap_or_else(|| refusal.error_response())))
            }
        };
        async move {
            match answer {
                Ok(answer) => {
                    answer.await.inspect(|response| metrics::time_request(response, began))
                }
                Err(outside) => Ok(outside),
            }
        }
    });
    let app = app.into_factory().map_err(|error: actix_web::Error| error.error_response());
    let upgrade =
        fn_service(move |(mut request, framed): (Request, Framed<TcpStream, h1::Codec>)| {
            let parts = framed.into_parts();
            match (strip_base(&base, request.head_mut()), &upgrade) {
                (Ok(_), Some(upgrade)) => upgrade(request, parts.io, parts.read_buf.to_vec()),
                (Ok(_), None) => {}
                (Err(refusal), _) => refusal.send(parts.io),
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
        let (stream, peer) = listener.accept().await;
        if Rc::strong_count(&open) > max_connections {
            limit::count_hit("connections_per_node");
            HttpError(Failure::server_full()).send(stream);
            continue;
        }
        let _ = stream.set_nodelay(true);
        let (connection, counted) = (http.call((stream, Some(peer))), open.clone());
        tokio::task::spawn_local(async move { (connection.await, drop(counted)) });
    }
}

/// Takes the base path off a request's target, and returns the new target. The health check is also
/// served outside the base path, because a balancer asks the node directly.
fn strip_base(base: &BasePath, head: &mut RequestHead) -> Result<Uri, HttpError> {
    if !base.is_root() && head.uri.path() != HEALTH_PATH {
        let outside = || HttpError::new(ErrorCode::NotFound, format!("Picas is under {base}/"));
        head.uri = base.strip(&head.uri).ok_or_else(outside)?;
    }
    Ok(head.uri.clone())
}

fn redirect_home(base: &BasePath, target: &Uri) -> Option<HttpResponse> {
    let query = target.query().map(|query| format!("?{query}")).unwrap_or_default();
    base.leads_home(target.path()).then(|| {
        HttpResponse::TemporaryRedirect()
            .insert_header((LOCATION, format!("{base}/{query}")))
            .finish()
    })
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
            | ErrorCode::Forbidden
            | ErrorCode::NameFixed
            | ErrorCode::NotHost
            | ErrorCode::SwitchedOff
            | ErrorCode::WrongPassword => StatusCode::FORBIDDEN,
            ErrorCode::NotFound
            | ErrorCode::NoSuchMatch
            | ErrorCode::NoSuchPlayer
            | ErrorCode::NoSuchTournament
            | ErrorCode::OfferGone => StatusCode::NOT_FOUND,
            ErrorCode::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            ErrorCode::AlreadyPlaying
            | ErrorCode::AlreadyRegistered
            | ErrorCode::KeyReused
            | ErrorCode::ListFull
            | ErrorCode::TooManyGuesses
            | ErrorCode::WrongIndex
            | ErrorCode::MatchLive
            | ErrorCode::MatchOver
            | ErrorCode::NameTaken
            | ErrorCode::TooManyTournaments
            | ErrorCode::TournamentOver => StatusCode::CONFLICT,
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
