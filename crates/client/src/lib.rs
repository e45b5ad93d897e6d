//! A client for Picas.
//!
//! [`Client`] reconnects, resends, and keeps each match's view up to date. [`Socket`] is one
//! connection that does none of that. [`Api`] is the HTTP side.
//!
//! ```no_run
//! use picas_client::{Api, Client, Settings};
//! use picas_protocol::Command;
//!
//! # async fn accept_the_first_offer() -> Result<(), picas_client::Error> {
//! let api = Api::new("http://127.0.0.1:8080")?;
//! let guest = api.guest(Some("Ana")).await?;
//! let client = Client::start(Settings::new([api.socket_url()], guest.token));
//! if let Some(offer) = api.offers(1).await?.offers.first() {
//!     client.call(Command::Accept { offer: offer.id.to_string() }).await?;
//!     let view = client.until(|state| state.live().cloned()).await?;
//!     println!("seat {} moves first", view.first);
//! }
//! # Ok(())
//! # }
//! ```

mod api;
mod backoff;
mod client;
mod error;
mod outbox;
mod socket;
mod state;
mod task;
mod tls;

pub use api::Api;
pub use client::{Client, Settings, Update};
pub use error::Error;
pub use socket::Socket;
pub use state::{State, advance};
