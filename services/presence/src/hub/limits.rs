//! How much one client, one player and all of them together may take of this node.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use picas_protocol::{Failure, PlayerId};
use picas_runtime::limit::{self, ClientAddress, Limiter, Rate};

use super::Hub;
use super::socket::{CloseReason, SocketId};

/// A person sends a frame every few seconds, and a few dozen at once after reconnecting.
const FRAMES: Rate = Rate {
    name: "frames_per_socket",
    what: "commands",
    burst: 200,
    every: Duration::from_millis(20),
};

/// Frames refused since the socket was last quiet for a second, at which it is closed.
const MAX_STRIKES: u8 = 200;
const FORGIVEN_AFTER: picas_rules::Millis = picas_rules::Millis(1_000);

/// A carrier puts a few thousand phones behind one address, and they all reconnect at a deploy.
const SOCKETS_PER_ADDRESS: usize = 2_000;
const HANDSHAKES: Rate = Rate {
    name: "handshakes_per_address",
    what: "new sockets",
    burst: 2_000,
    every: Duration::from_millis(10),
};

/// Tabs and devices, and dead sockets that have yet to be noticed.
const SOCKETS_PER_PLAYER: usize = 16;

/// Commands that a player may have waiting, for one match or for the lobby.
const WAITING: usize = 16;

/// More boards than anyone can look at.
const WATCHES: usize = 32;

/// What stands in for those two on an exempt socket, whose lists must still end somewhere.
const EXEMPT: usize = 4_096;

/// A dead socket is noticed within this time.
const ROOM_WITHIN: Duration = Duration::from_secs(15);

pub struct Limits {
    max_sockets: usize,
    handshakes: Limiter<IpAddr>,
    by_address: HashMap<IpAddr, usize>,
}

impl Limits {
    pub fn new(max_sockets: usize) -> Self {
        limit::declare(&[
            FRAMES.name,
            "sockets_per_address",
            "sockets_per_player",
            "sockets_per_node",
            "commands_waiting",
        ]);
        Self { max_sockets, handshakes: Limiter::new(HANDSHAKES), by_address: HashMap::new() }
    }

    pub fn count_in(&mut self, client: ClientAddress) {
        *self.by_address.entry(client.address).or_default() += 1;
    }

    pub fn count_out(&mut self, client: ClientAddress) {
        if let Some(count @ 2..) = self.by_address.remove(&client.address) {
            self.by_address.insert(client.address, count - 1);
        }
    }
}

impl Hub {
    pub fn admit_socket(&self, client: ClientAddress) -> Result<(), Failure> {
        let Limits { max_sockets, handshakes, by_address } = &self.limits;
        if !self.is_open() {
            return Err(Failure::unavailable());
        }
        if self.sockets.0.len() >= *max_sockets {
            limit::count_hit("sockets_per_node");
            return Err(Failure::server_full());
        }
        if !client.is_unlimited && by_address.get(&client.address) >= Some(&SOCKETS_PER_ADDRESS) {
            limit::count_hit("sockets_per_address");
            return Err(Failure::rate_limited(
                "too many sockets are open from your address",
                ROOM_WITHIN,
            ));
        }
        handshakes.admit(client)
    }

    /// The last tenth of the sockets is kept for players who come back to a live match.
    pub(super) fn has_room_for_newcomer(&self) -> bool {
        self.sockets.0.len() <= self.limits.max_sockets - self.limits.max_sockets / 10
    }

    pub(super) fn admit_player(&self, socket: SocketId, player: PlayerId) -> Result<(), Failure> {
        if self.is_exempt(socket) || self.sockets_of(player).count() < SOCKETS_PER_PLAYER {
            return Ok(());
        }
        limit::count_hit("sockets_per_player");
        Err(Failure::rate_limited(
            format!("you have {SOCKETS_PER_PLAYER} sockets open: close one"),
            ROOM_WITHIN,
        ))
    }

    /// Any frame shows that the client lives, and counts against its rate.
    pub fn hear(&mut self, id: SocketId) -> Result<(), Failure> {
        let now = self.fair_now();
        let Some(socket) = self.sockets.0.get_mut(&id) else { return Ok(()) };
        if now - std::mem::replace(&mut socket.heard, now) > FORGIVEN_AFTER {
            socket.strikes = 0;
        }
        let taken =
            if socket.client.is_unlimited { Ok(()) } else { socket.allowance.take(&FRAMES) };
        socket.strikes = socket.strikes.saturating_add(taken.is_err().into());
        if socket.strikes > MAX_STRIKES {
            self.close_socket(id, CloseReason::Flooding);
        }
        taken
    }

    pub(super) fn max_waiting(&self, socket: SocketId) -> usize {
        if self.is_exempt(socket) { EXEMPT } else { WAITING }
    }

    pub(super) fn max_watches(&self, socket: SocketId) -> usize {
        if self.is_exempt(socket) { EXEMPT } else { WATCHES }
    }

    fn is_exempt(&self, socket: SocketId) -> bool {
        self.sockets.0.get(&socket).is_some_and(|socket| socket.client.is_unlimited)
    }
}

pub fn too_many_waiting() -> Failure {
    limit::count_hit("commands_waiting");
    Failure::rate_limited(
        "too many of your commands are waiting for an answer",
        Duration::from_millis(500),
    )
}
