//! Rate limits on logging in. Those for an address are generous, because a mobile carrier puts
//! thousands of phones behind one address.

use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::PlayerId;
use picas_runtime::limit::{Limiter, Rate};

const GUESTS: Rate = Rate {
    name: "guests_per_address",
    what: "new guests",
    burst: 500,
    every: Duration::from_millis(500),
};

/// Each login hashes a password, which takes about 30 ms.
const LOGINS: Rate =
    Rate { name: "logins_per_address", what: "logins", burst: 60, every: Duration::from_secs(1) };
const ATTEMPTS: Rate = Rate {
    name: "logins_per_account",
    what: "logins to this account",
    burst: 10,
    every: Duration::from_secs(15),
};
/// Whoever once knew a password can collect the proofs of many devices, so those share a limit too.
const DEVICE_ATTEMPTS: Rate = Rate {
    name: "device_logins_per_account",
    what: "logins to this account",
    burst: 50,
    every: Duration::from_secs(3),
};
/// A host platform's page exchanges its token at every visit, so this limit is the highest.
const EXCHANGES: Rate = Rate {
    name: "platform_logins_per_address",
    what: "logins",
    burst: 1000,
    every: Duration::from_millis(50),
};

/// What attempts at a password are counted under. Each kind is counted apart, so that a
/// stranger who guesses at the login can't stop the owner from logging in or changing the password.
#[derive(PartialEq, Eq, Hash)]
pub enum PasswordCheck {
    /// A login, by the normalised name of the account.
    Login(String),
    /// A login from a device that has logged in to the account before, by the device's number.
    KnownDevice(String, u32),
    /// A request by a player who is logged in.
    Token(PlayerId),
}

/// What each address and account has used of its rates.
pub struct Limits {
    pub guests: Limiter<IpAddr>,
    pub exports: Rc<Limiter<IpAddr>>,
    pub logins: Limiter<IpAddr>,
    pub attempts: Limiter<PasswordCheck>,
    pub device_attempts: Limiter<String>,
    pub exchanges: Limiter<IpAddr>,
}

impl Limits {
    pub fn new(exports: Rc<Limiter<IpAddr>>) -> Self {
        Self {
            guests: Limiter::new(GUESTS),
            exports,
            logins: Limiter::new(LOGINS),
            attempts: Limiter::new(ATTEMPTS),
            device_attempts: Limiter::new(DEVICE_ATTEMPTS),
            exchanges: Limiter::new(EXCHANGES),
        }
    }
}
