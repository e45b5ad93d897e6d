//! The HTTP layer. It knows no feature: each feature declares its own routes with [`Routes::add`],
//! and both the router and the OpenAPI document are built from those declarations.

mod auth;
mod call;
mod cors;
mod openapi;
mod operation;
mod public_answer;
mod router;

pub use auth::{Authenticator, switched_off};
pub use call::{Call, bad_request, parse_cursor, parse_name};
pub use operation::{Bearer, Operation};
pub use router::{Router, Routes, SetCookie};
