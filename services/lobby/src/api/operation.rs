//! The declaration of one method on one path.

use std::any::TypeId;

use actix_web::http::{Method, StatusCode};

/// Whose bearer token a route requires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bearer {
    Nobody,
    /// A player's token is checked if one is sent.
    PlayerIfAny,
    Player,
    PlayerEvenIfBanned,
    Operator,
    /// The handler gets no caller if it is the operator.
    PlayerOrOperator,
    /// A moderator's token, or the operator's key. The handler gets no caller if it is the operator.
    Moderator,
}

/// What OpenAPI calls an operation. The handler's types supply its query, body and response.
pub struct Operation {
    pub method: Method,
    /// The path under `/api/v1`.
    pub path: &'static str,
    pub summary: &'static str,
    /// The status of a successful response.
    pub status: StatusCode,
    pub bearer: Bearer,
    /// A header that every request must have.
    pub header: Option<&'static str>,
    /// The media type of a successful response.
    pub media_type: &'static str,
}

impl Operation {
    pub fn new(method: Method, path: &'static str, summary: &'static str) -> Self {
        let status = if method == Method::POST { StatusCode::CREATED } else { StatusCode::OK };
        let media_type = "application/json";
        Self { method, path, summary, status, bearer: Bearer::Nobody, header: None, media_type }
    }

    pub fn get(path: &'static str, summary: &'static str) -> Self {
        Self::new(Method::GET, path, summary)
    }

    pub fn post(path: &'static str, summary: &'static str) -> Self {
        Self::new(Method::POST, path, summary)
    }

    pub fn by(self, bearer: Bearer) -> Self {
        Self { bearer, ..self }
    }
}

/// Whether a handler uses `()` for its query, body or response, which means that it has none.
pub fn is_unit<T: 'static>() -> bool {
    TypeId::of::<T>() == TypeId::of::<()>()
}
