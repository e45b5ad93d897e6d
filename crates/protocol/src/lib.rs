//! The public interface of Picas, version 1: what travels over HTTP and the WebSocket.
//!
//! The JSON forms are stable, and grow only by new fields, messages, codes and reasons. These Rust
//! types are a part of the `picas` binary and have no stable API of their own.
//!
//! ```
//! use picas_protocol::{Command, Request};
//!
//! let request = Request::parse(r#"{"type":"ping","id":7}"#).unwrap();
//! assert_eq!(request, Request { id: Some(7), command: Command::Ping });
//! ```

pub mod account;
mod command;
pub mod daily;
mod date;
mod error;
pub mod friends;
pub mod http;
mod id;
mod message;
pub mod moderation;
mod name;
pub mod operator;
mod player;
pub mod progress;
pub mod record;
pub mod review;
mod schema;
mod terms;
pub mod tournament;
mod view;

pub use command::{Command, Digits, MAX_MESSAGE_BYTES, Phrase, Request};
pub use date::Date;
pub use error::{ErrorCode, Failure};
pub use id::{LoginId, MatchId, OfferId, PlayerId, TournamentId};
pub use message::{Done, MatchStatus, Message, close};
pub use name::{InvalidName, Name};
pub use player::{Level, Player};
pub use schema::schema;
pub use terms::{CodeTerms, Format, Offer, Terms};
pub use view::{Mark, MatchResult, Phase, Reason, Row, Seat, Series, View};
