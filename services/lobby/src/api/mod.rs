//! `/api/v1`. Each route is declared once, and its handler's types make the OpenAPI document.

mod accounts;
mod call;
mod openapi;
mod operator;
mod play;
mod records;

use std::any::TypeId;

use actix_web::http::header::{ALLOW, CACHE_CONTROL, HeaderValue};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{self, Bytes, Data, Payload, ServiceConfig};
use actix_web::{
    FromRequest, Handler, HttpRequest, HttpResponse, Resource, Responder, ResponseError,
};
use picas_protocol::ErrorCode;
use picas_runtime::http::HttpError;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::call::Call;
use self::openapi::Document;
use crate::service::LobbyError;
use crate::{Lobby, site};

type Answer<A> = Result<A, LobbyError>;

/// Whose bearer token a route takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bearer {
    Nobody,
    PlayerIfAny,
    Player,
    PlayerEvenIfBanned,
    Operator,
}

struct Operation {
    method: Method,
    /// Under `/api/v1`.
    path: &'static str,
    summary: &'static str,
    status: StatusCode,
    bearer: Bearer,
    /// One that every request must have.
    header: Option<&'static str>,
}

impl Operation {
    fn new(method: Method, path: &'static str, summary: &'static str) -> Self {
        let status = if method == Method::POST { StatusCode::CREATED } else { StatusCode::OK };
        Self { method, path, summary, status, bearer: Bearer::Nobody, header: None }
    }

    fn get(path: &'static str, summary: &'static str) -> Self {
        Self::new(Method::GET, path, summary)
    }

    fn post(path: &'static str, summary: &'static str) -> Self {
        Self::new(Method::POST, path, summary)
    }

    fn by(self, bearer: Bearer) -> Self {
        Self { bearer, ..self }
    }
}

struct Api<'a> {
    config: &'a mut ServiceConfig,
    document: Document,
}

impl Api<'_> {
    /// `()` stands for no query, no body or no answer.
    fn add<Q, B, A>(
        &mut self,
        operation: Operation,
        handler: impl AsyncFn(Call<Q, B>) -> Answer<A> + Copy + 'static,
    ) where
        Q: DeserializeOwned + JsonSchema + 'static,
        B: DeserializeOwned + JsonSchema + 'static,
        A: Serialize + JsonSchema + 'static,
    {
        self.document.add::<Q, B, A>(&operation);
        let Operation { method, path, status, bearer, .. } = operation;
        let is_public = method == Method::GET && bearer == Bearer::Nobody;
        let serve = move |lobby: Data<Lobby>, request: HttpRequest, payload: Payload| async move {
            let call = Call::read(Lobby::clone(&lobby), request, payload, bearer).await?;
            let answer = handler(call).await?;
            let mut response = HttpResponse::build(status);
            response
                .insert_header((CACHE_CONTROL, if is_public { "no-cache" } else { "no-store" }));
            Ok::<_, HttpError>(if is_nothing::<A>() {
                response.finish()
            } else {
                response.json(answer)
            })
        };
        self.config.service(route(method, &format!("/api/v1{path}"), serve));
    }
}

impl Lobby {
    /// The web client and the API.
    pub fn routes(&self, config: &mut ServiceConfig) {
        config.app_data(Data::new(self.clone()));
        let mut api = Api { config, document: Document::new() };
        play::declare(&mut api);
        accounts::declare(&mut api);
        records::declare(&mut api);
        operator::declare(&mut api);
        let document = Bytes::from(api.document.finish());
        config.service(route(Method::GET, "/api/v1/openapi.json", move || {
            std::future::ready(
                HttpResponse::Ok().content_type("application/json").body(document.clone()),
            )
        }));
        site::routes(config, self);
    }
}

/// A route whose other methods get a proper refusal. `GET` brings `HEAD` with it.
pub fn route<F, Args>(method: Method, path: &str, handler: F) -> Resource
where
    F: Handler<Args, Output: Responder + 'static>,
    Args: FromRequest + 'static,
{
    let mut resource = web::resource(path).route(web::method(method.clone()).to(handler.clone()));
    if method == Method::GET {
        resource = resource.route(web::head().to(handler));
    }
    resource.default_service(web::to(move || {
        let mut response =
            HttpError::new(ErrorCode::MethodNotAllowed, format!("use {method}")).error_response();
        if let Ok(allowed) = HeaderValue::from_str(method.as_str()) {
            response.headers_mut().insert(ALLOW, allowed);
        }
        std::future::ready(response)
    }))
}

fn is_nothing<T: 'static>() -> bool {
    TypeId::of::<T>() == TypeId::of::<()>()
}
