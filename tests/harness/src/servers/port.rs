//! Reserves ports, so that a server keeps its port while it is down.

use std::fmt;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// These are below the ports that the system hands out for port 0 and for outgoing connections.
const PORTS: Range<u16> = 20_000..32_000;

/// Keeps processes with neighbouring ids from starting at neighbouring ports.
const PROCESS_STRIDE: usize = 397;

static TRIED: AtomicUsize = AtomicUsize::new(0);

/// A reserved TCP port. The reservation is a UDP socket on the same number, so tests in other
/// threads and processes see it too.
pub struct Port {
    pub number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> Self {
        let start = std::process::id() as usize * PROCESS_STRIDE;
        let attempt = |_| {
            let offset = (start + TRIED.fetch_add(1, Ordering::Relaxed)) % PORTS.len();
            let number = PORTS.start + offset as u16;
            let _claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            Some(Self { number, _claim })
        };
        PORTS.into_iter().find_map(attempt).expect("a free port on loopback")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(out)
    }
}
