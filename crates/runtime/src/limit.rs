//! Rate limiting, and finding the client address to which a limit applies.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use actix_http::RequestHead;
use actix_http::header::X_FORWARDED_FOR;
use ipnet::IpNet;
use picas_protocol::Failure;
use prometheus::{IntCounterVec, register_int_counter_vec};
use tokio::time::Instant;

/// The most keys that a limiter keeps when it sweeps. Beyond this it forgets them all, which bounds
/// memory at the cost of letting some extra requests through.
const MAX_KEYS: usize = 200_000;

/// IPv6 clients are limited by this prefix length, because a household usually gets a whole /56 and
/// can use any address in it.
const IPV6_PREFIX: u32 = 56;

static HITS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!(
        "picas_limit_hits_total",
        "Refusals at a limit, by its name.",
        &["limit"]
    )
    .expect("a valid name")
});

/// Counts a refusal at the limit of this name.
pub fn count_hit(limit: &'static str) {
    HITS.with_label_values(&[limit]).inc();
}

/// Creates the counters of these limits at zero, so that Prometheus can see their first increase.
pub fn declare(limits: &[&'static str]) {
    limits.iter().for_each(|limit| HITS.with_label_values(&[limit]).inc_by(0));
}

/// The networks that the operator has configured: proxies whose `X-Forwarded-For` is trusted, and
/// clients that are exempt from limits.
#[derive(Clone, Debug, Default)]
pub struct Networks {
    pub trusted_proxies: Vec<IpNet>,
    pub unlimited: Vec<IpNet>,
}

/// The address that a request is attributed to for per-address limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientAddress {
    /// An IPv4 address, or an IPv6 prefix.
    pub address: IpAddr,
    /// Whether the operator has exempted this client from limits.
    pub is_unlimited: bool,
}

impl Networks {
    pub fn client(&self, request: &RequestHead) -> ClientAddress {
        let is_in = |networks: &[IpNet], address: IpAddr| {
            networks.iter().any(|network| network.contains(&address))
        };
        let mut address =
            request.peer_addr.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip().to_canonical());
        // Each proxy appends the address of its caller, so read the header from the right. Stop at
        // the first address that is not a trusted proxy, because anything to its left may be
        // forged.
        let lines = request.headers.get_all(X_FORWARDED_FOR).rev();
        for hop in lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')) {
            match parse_hop(hop).filter(|_| is_in(&self.trusted_proxies, address)) {
                Some(caller) => address = caller,
                None => break,
            }
        }
        let is_unlimited = is_in(&self.unlimited, address);
        if let IpAddr::V6(whole) = address {
            address =
                Ipv6Addr::from_bits(whole.to_bits() & (u128::MAX << (128 - IPV6_PREFIX))).into();
        }
        ClientAddress { address, is_unlimited }
    }
}

/// Parses one address from `X-Forwarded-For`. Some load balancers include a port, which is ignored.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address: IpAddr =
        hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip())).ok()?;
    Some(address.to_canonical())
}

/// A rate limit, which allows `burst` requests at once and after that one request per `every`.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    /// The limit's name, used as the label in `picas_limit_hits_total`.
    pub name: &'static str,
    /// A plural noun for the error message, which reads "too many {what}: slow down".
    pub what: &'static str,
    pub burst: u32,
    pub every: Duration,
}

/// One client's token bucket for a [`Rate`]. It is stored as the instant at which the bucket will
/// be full again, as in the generic cell rate algorithm.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket(Instant);

impl Default for TokenBucket {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl TokenBucket {
    pub fn take(&mut self, rate: &Rate) -> Result<(), Failure> {
        self.take_many(rate, 1)
    }

    /// Takes a token if there is one. An empty bucket does not count as a limit's hit.
    pub fn try_take(&mut self, rate: &Rate) -> bool {
        self.0 - Instant::now() <= rate.every * (rate.burst - 1) && self.take(rate).is_ok()
    }

    /// Whether more than half of the burst has been used.
    pub fn is_half_empty(&self, rate: &Rate) -> bool {
        self.0 - Instant::now() > rate.every * (rate.burst / 2)
    }

    /// Takes all of these tokens, or none.
    pub fn take_many(&mut self, rate: &Rate, tokens: u32) -> Result<(), Failure> {
        let now = Instant::now();
        let full_at = self.0.max(now) + rate.every * tokens;
        let wait = (full_at - now).saturating_sub(rate.every * rate.burst);
        if !wait.is_zero() {
            count_hit(rate.name);
            return Err(Failure::rate_limited(format!("too many {}: slow down", rate.what), wait));
        }
        self.0 = full_at;
        Ok(())
    }
}

/// A rate limiter that keeps a separate [`TokenBucket`] for each key, such as an address or an
/// account.
pub struct Limiter<K> {
    rate: Rate,
    // Clients choose the keys, so this needs the standard hasher, which resists deliberate
    // collisions.
    allowances: RefCell<HashMap<K, TokenBucket>>,
}

impl<K: Hash + Eq> Limiter<K> {
    pub fn new(rate: Rate) -> Self {
        declare(&[rate.name]);
        Self { rate, allowances: RefCell::default() }
    }

    pub fn take(&self, key: K) -> Result<(), Failure> {
        self.take_many(key, 1)
    }

    pub fn take_many(&self, key: K, tokens: u32) -> Result<(), Failure> {
        let mut allowances = self.allowances.borrow_mut();
        // Remove the keys whose buckets are full again, but only when the map would otherwise grow.
        // That keeps the average cost of a call constant.
        if allowances.len() == allowances.capacity() {
            let now = Instant::now();
            allowances.retain(|_, allowance| allowance.0 > now);
            let kept = allowances.len();
            if kept >= MAX_KEYS { allowances.clear() } else { allowances.reserve(kept) }
        }
        allowances.entry(key).or_default().take_many(&self.rate, tokens)
    }
}

impl Limiter<IpAddr> {
    pub fn admit(&self, client: ClientAddress) -> Result<(), Failure> {
        if client.is_unlimited { Ok(()) } else { self.take(client.address) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trusted_proxies_are_believed() {
        let networks = Networks {
            trusted_proxies: vec!["10.0.0.0/8".parse().unwrap()],
            unlimited: vec!["192.0.2.9/32".parse().unwrap()],
        };
        for (peer, lines, address, is_unlimited) in [
            ("192.0.2.1:1", &["192.0.2.9"][..], "192.0.2.1", false),
            ("10.0.0.1:1", &["192.0.2.9"], "192.0.2.9", true),
            ("10.0.0.1:1", &["192.0.2.9, 192.0.2.2, 10.0.0.2"], "192.0.2.2", false),
            ("10.0.0.1:1", &["192.0.2.9", "192.0.2.3:443"], "192.0.2.3", false),
            ("10.0.0.1:1", &["192.0.2.9, nonsense"], "10.0.0.1", false),
            ("[::ffff:10.0.0.1]:1", &["::ffff:192.0.2.4"], "192.0.2.4", false),
            ("[2001:db8:0:1ff::7]:1", &[], "2001:db8:0:100::", false),
        ] {
            let mut request = RequestHead::default();
            request.peer_addr = peer.parse().ok();
            lines
                .iter()
                .for_each(|line| request.headers.append(X_FORWARDED_FOR, line.parse().unwrap()));
            assert_eq!(
                networks.client(&request),
                ClientAddress { address: address.parse().unwrap(), is_unlimited },
                "{lines:?}"
            );
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_followed_by_the_rate_and_idle_keys_are_forgotten() {
        let limiter = Limiter::new(Rate {
            name: "test",
            what: "tests",
            burst: 3,
            every: Duration::from_secs(1),
        });
        (0..3).for_each(|_| limiter.take(0).unwrap());
        assert_eq!(limiter.take(0).unwrap_err().retry_after_ms, Some(1001));
        tokio::time::advance(Duration::from_secs(1)).await;
        assert_eq!([limiter.take(0).is_ok(), limiter.take(0).is_ok()], [true, false]);
        for key in 1..10_000 {
            tokio::time::advance(Duration::from_millis(100)).await;
            limiter.take(key).unwrap();
        }
        assert!(limiter.allowances.borrow().capacity() < 200);
    }
}
