//! How often one address may ask for what costs us. A carrier puts thousands of phones behind one.

use std::net::IpAddr;
use std::time::Duration;

use actix_web::HttpRequest;
use picas_runtime::limit::{Client, Limiter, Rate};

use crate::Lobby;

const GUESTS: Rate = Rate {
    name: "guests_per_address",
    what: "new guests",
    burst: 500,
    every: Duration::from_millis(500),
};
const REVIEWS: Rate = Rate {
    name: "reviews_per_address",
    what: "reviews and timelines",
    burst: 200,
    every: Duration::from_millis(200),
};

pub struct Limits {
    pub guests: Limiter<IpAddr>,
    pub reviews: Limiter<IpAddr>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { guests: Limiter::new(GUESTS), reviews: Limiter::new(REVIEWS) }
    }
}

impl Lobby {
    pub(crate) fn client(&self, request: &HttpRequest) -> Client {
        self.0.settings.networks.client(request.head())
    }
}
