//! How often one address may ask for what costs us. A carrier puts thousands of phones behind one.

use std::net::IpAddr;
use std::time::Duration;

use picas_protocol::PlayerId;
use picas_runtime::limit::{self, Limiter, Rate};

const GUESTS: Rate = Rate {
    name: "guests_per_address",
    what: "new guests",
    burst: 500,
    every: Duration::from_millis(500),
};
const REVIEWS: Rate = Rate {
    name: "reviews_per_address",
    what: "reviews, timelines and exports",
    burst: 200,
    every: Duration::from_millis(200),
};

/// Each costs a password's hash, of some 30 ms.
const LOGINS: Rate =
    Rate { name: "logins_per_address", what: "logins", burst: 60, every: Duration::from_secs(1) };
const ATTEMPTS: Rate = Rate {
    name: "logins_per_account",
    what: "logins to this account",
    burst: 10,
    every: Duration::from_secs(15),
};
/// A platform's page makes one at each visit.
const EXCHANGES: Rate = Rate {
    name: "platform_logins_per_address",
    what: "logins",
    burst: 1000,
    every: Duration::from_millis(50),
};

/// Where a password is tried. Strangers at the login must not keep its owner from changing it.
#[derive(PartialEq, Eq, Hash)]
pub enum PasswordCheck {
    /// The account's name, in its form for logging in.
    Login(String),
    Token(PlayerId),
}

pub struct Limits {
    pub guests: Limiter<IpAddr>,
    pub reviews: Limiter<IpAddr>,
    pub logins: Limiter<IpAddr>,
    pub attempts: Limiter<PasswordCheck>,
    pub exchanges: Limiter<IpAddr>,
}

impl Default for Limits {
    fn default() -> Self {
        limit::declare(&["body_bytes", "matches_per_node", "results_waiting"]);
        Self {
            guests: Limiter::new(GUESTS),
            reviews: Limiter::new(REVIEWS),
            logins: Limiter::new(LOGINS),
            attempts: Limiter::new(ATTEMPTS),
            exchanges: Limiter::new(EXCHANGES),
        }
    }
}
