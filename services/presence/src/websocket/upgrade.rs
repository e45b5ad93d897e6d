//! The WebSocket handshake.

use std::rc::Rc;

use actix_http::{Request, ws};
use actix_web::ResponseError;
use actix_web::http::header::SEC_WEBSOCKET_KEY;
use actix_web::web::{self, ServiceConfig};
use picas_protocol::{ErrorCode, Failure};
use picas_runtime::http::{HttpError, Upgrade};
use picas_runtime::limit::{ClientAddress, Networks};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::actor;
use super::deferred::Deferred;
use crate::service::Presence;

const SOCKET_PATH: &str = "/ws/v1";

impl Presence {
    /// Explains the error to a request for the socket's path that asks for no upgrade. That happens
    /// behind a proxy which drops the header.
    pub fn routes(config: &mut ServiceConfig) {
        let detail = "this is a WebSocket: the request needs an Upgrade header, and any proxy must pass it on";
        config.route(
            SOCKET_PATH,
            web::to(move || async move {
                HttpError::new(ErrorCode::BadRequest, detail).error_response()
            }),
        );
    }

    pub fn upgrade(&self, networks: Networks) -> Upgrade {
        let (presence, deferred) = (self.clone(), Deferred::default());
        Rc::new(move |request, stream, early| {
            let client = networks.client(request.head());
            match presence.accept(&request, client) {
                Ok(key) => drop(tokio::task::spawn_local(switch(
                    presence.clone(),
                    deferred.clone(),
                    client,
                    key,
                    stream,
                    early,
                ))),
                Err(refused) => refused.send(stream),
            }
        })
    }

    /// Checks a handshake, and returns the value of its `Sec-WebSocket-Accept`.
    fn accept(&self, request: &Request, client: ClientAddress) -> Result<[u8; 28], HttpError> {
        if request.path() != SOCKET_PATH {
            return Err(HttpError::new(
                ErrorCode::NotFound,
                format!("the socket is at {SOCKET_PATH}"),
            ));
        }
        ws::verify_handshake(request.head())
            .map_err(|cause| HttpError::new(ErrorCode::BadRequest, cause))?;
        self.0.borrow().admit_socket(client)?;
        let key = request.head().headers.get(SEC_WEBSOCKET_KEY);
        Ok(ws::hash_key(key.ok_or_else(Failure::unavailable)?.as_bytes()))
    }
}

async fn switch(
    presence: Presence,
    deferred: Deferred,
    client: ClientAddress,
    key: [u8; 28],
    mut stream: TcpStream,
    early: Vec<u8>,
) {
    let response = format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
         Sec-WebSocket-Accept: {}\r\n\r\n",
        String::from_utf8_lossy(&key)
    );
    // The response fits in a new connection's buffer, so a client can't make this write block.
    if stream.write_all(response.as_bytes()).await.is_ok() {
        tokio::task::spawn_local(actor::run(presence, deferred, client, stream, early.into()));
    }
}
