//! Collects the routes, and gives actix-web one resource for each path.

use std::rc::Rc;

use actix_web::http::Method;
use actix_web::http::header::{ALLOW, CACHE_CONTROL, HeaderValue, SET_COOKIE};
use actix_web::web::{self, Bytes, Data, Payload, ServiceConfig};
use actix_web::{
    FromRequest, Handler, HttpMessage, HttpRequest, HttpResponse, Resource, Responder,
    ResponseError, Route,
};
use picas_protocol::ErrorCode;
use picas_runtime::BasePath;
use picas_runtime::http::HttpError;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::auth::Authenticator;
use super::call::Call;
use super::cors::cors;
use super::openapi::Document;
use super::operation::{Bearer, Operation, is_unit};
use super::public_answer::PublicAnswers;
use crate::error::LobbyError;

/// All of the lobby's routes, until [`Self::finish`] registers them.
///
/// actix-web does not merge two resources with the same path: the first would answer 405 for the
/// methods of the second. So the routes are grouped by path here.
pub struct Router<'a> {
    config: &'a mut ServiceConfig,
    paths: Vec<PathRoutes>,
}

struct PathRoutes {
    path: String,
    methods: Vec<Method>,
    routes: Vec<Route>,
}

/// A handler puts this in its request's extensions to add a `Set-Cookie` header to a success.
pub struct SetCookie(pub String);

/// The part of a [`Router`] under `/api/v1`, which the OpenAPI document describes.
pub struct Api<'a, 'b> {
    router: &'b mut Router<'a>,
    authenticator: Rc<Authenticator>,
    document: Document,
}

/// Declares the API routes of one feature. Each handler is given that feature's state `S`.
pub struct Routes<'a, 'b, 'c, S> {
    api: &'c mut Api<'a, 'b>,
    state: Rc<S>,
}

impl<'a> Router<'a> {
    pub fn new(config: &'a mut ServiceConfig) -> Self {
        Self { config, paths: Vec::new() }
    }

    pub fn api(&mut self, authenticator: Authenticator) -> Api<'a, '_> {
        Api { router: self, authenticator: authenticator.into(), document: Document::new() }
    }

    /// Makes a value available to plain handlers, as `Data<T>`.
    pub fn app_data<T: 'static>(&mut self, value: T) {
        self.config.app_data(Data::new(value));
    }

    /// Adds a plain actix-web handler. One for `GET` also answers `HEAD`.
    pub fn route<F, Args>(&mut self, method: Method, path: &str, handler: F)
    where
        F: Handler<Args, Output: Responder + 'static>,
        Args: FromRequest + 'static,
    {
        let head = (method == Method::GET).then(|| web::head().to(handler.clone()));
        let route = web::method(method.clone()).to(handler);
        let entry = self.entry(path);
        assert!(!entry.methods.contains(&method), "{method} {path} is declared twice");
        entry.methods.push(method);
        entry.routes.push(route);
        entry.routes.extend(head);
    }

    /// Sets the handler for every path that has no route.
    pub fn fallback<F, Args>(&mut self, handler: F)
    where
        F: Handler<Args, Output: Responder + 'static>,
        Args: FromRequest + 'static,
    {
        self.config.default_service(web::to(handler));
    }

    /// Pages of the `allowed_origins` may call the routes of the API.
    pub fn finish(self, allowed_origins: &[String]) {
        for path in self.paths {
            if allowed_origins.is_empty() || !path.path.starts_with("/api/") {
                self.config.service(path.into_resource());
            } else {
                self.config.service(path.into_resource().wrap(cors(allowed_origins)));
            }
        }
    }

    fn entry(&mut self, path: &str) -> &mut PathRoutes {
        let index = self.paths.iter().position(|known| known.path == path).unwrap_or_else(|| {
            self.paths.push(PathRoutes { path: path.into(), methods: vec![], routes: vec![] });
            self.paths.len() - 1
        });
        &mut self.paths[index]
    }
}

impl PathRoutes {
    /// A request with any other method is answered with 405, and told which methods there are.
    fn into_resource(self) -> Resource {
        let methods: Vec<_> = self.methods.iter().map(Method::as_str).collect();
        let advice = format!("use {}", methods.join(" or "));
        let allowed = HeaderValue::try_from(methods.join(", ")).expect("methods are ASCII");
        let resource = self.routes.into_iter().fold(web::resource(self.path), Resource::route);
        resource.default_service(web::to(move || {
            let mut response =
                HttpError::new(ErrorCode::MethodNotAllowed, &advice).error_response();
            response.headers_mut().insert(ALLOW, allowed.clone());
            std::future::ready(response)
        }))
    }
}

impl<'a, 'b> Api<'a, 'b> {
    pub fn with<S>(&mut self, state: &Rc<S>) -> Routes<'a, 'b, '_, S> {
        Routes { api: self, state: state.clone() }
    }

    /// Adds the route that serves the OpenAPI document.
    pub fn finish(self, base_path: &BasePath) {
        let document = Bytes::from(self.document.finish(base_path));
        self.router.route(Method::GET, "/api/v1/openapi.json", move || {
            let response =
                HttpResponse::Ok().content_type("application/json").body(document.clone());
            std::future::ready(response)
        });
    }
}

impl<S: 'static> Routes<'_, '_, '_, S> {
    /// Adds a route whose query is a `Q`, whose JSON body is a `B`, and whose response is an `A`.
    /// Each of them may be `()`, which means that there is none.
    pub fn add<Q, B, A>(
        &mut self,
        operation: Operation,
        handler: impl AsyncFn(&S, Call<Q, B>) -> Result<A, LobbyError> + Copy + 'static,
    ) where
        Q: DeserializeOwned + JsonSchema + 'static,
        B: DeserializeOwned + JsonSchema + 'static,
        A: Serialize + JsonSchema + 'static,
    {
        self.api.document.add::<Q, B, A>(&operation);
        let Operation { method, path, status, bearer, .. } = operation;
        let is_public = method == Method::GET && bearer == Bearer::Nobody;
        let public = is_public.then(|| Rc::new(PublicAnswers::default()));
        let shared = (self.state.clone(), self.api.authenticator.clone(), public);
        let serve = move |request: HttpRequest, payload: Payload| {
            let (state, authenticator, public) = shared.clone();
            async move {
                let call = Call::read(&authenticator, request.clone(), payload, bearer).await?;
                let answer = handler(&state, call).await?;
                if let Some(public) = public {
                    return Ok(public.send(&request, &answer));
                }
                let mut response = HttpResponse::build(status);
                response.insert_header((CACHE_CONTROL, "no-store"));
                if let Some(SetCookie(cookie)) = request.extensions_mut().remove() {
                    response.insert_header((SET_COOKIE, cookie));
                }
                Ok::<_, HttpError>(if is_unit::<A>() {
                    response.finish()
                } else {
                    response.json(answer)
                })
            }
        };
        self.api.router.route(method, &format!("/api/v1{path}"), serve);
    }

    /// Adds a route whose response is not JSON but of the operation's media type. The handler builds it.
    pub fn add_file<Q: DeserializeOwned + JsonSchema + 'static>(
        &mut self,
        operation: Operation,
        handler: impl AsyncFn(Rc<S>, Call<Q>) -> Result<HttpResponse, LobbyError> + Copy + 'static,
    ) {
        self.api.document.add::<Q, (), String>(&operation);
        let Operation { method, path, bearer, .. } = operation;
        let shared = (self.state.clone(), self.api.authenticator.clone());
        let serve = move |request: HttpRequest, payload: Payload| {
            let (state, authenticator) = shared.clone();
            async move {
                let call = Call::read(&authenticator, request, payload, bearer).await?;
                Ok::<_, HttpError>(handler(state, call).await?)
            }
        };
        self.api.router.route(method, &format!("/api/v1{path}"), serve);
    }
}

#[cfg(test)]
mod tests {
    use actix_web::App;
    use actix_web::test::{TestRequest, call_service, init_service, read_body};

    use super::*;

    #[tokio::test]
    async fn every_method_of_a_path_is_reachable_and_any_other_is_refused() {
        let app = App::new().configure(|config| {
            let mut router = Router::new(config);
            router.route(Method::GET, "/thing", async || "read");
            router.route(Method::GET, "/other", async || "other");
            router.route(Method::DELETE, "/thing", async || "deleted");
            router.finish(&[]);
        });
        let app = init_service(app).await;
        let send = async |method| {
            call_service(&app, TestRequest::with_uri("/thing").method(method).to_request()).await
        };
        assert_eq!(read_body(send(Method::GET).await).await, "read");
        assert_eq!(read_body(send(Method::DELETE).await).await, "deleted");
        assert_eq!(send(Method::HEAD).await.status(), 200);
        let refused = send(Method::PUT).await;
        assert_eq!(refused.status(), 405);
        assert_eq!(refused.headers().get(ALLOW).unwrap(), "GET, DELETE");
    }
}
