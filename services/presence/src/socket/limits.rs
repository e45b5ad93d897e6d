//! How much of this node one socket, one player and one address may use.

use std::time::Duration;

use picas_protocol::Failure;
use picas_rules::Millis;
use picas_runtime::limit::{self, Rate};

/// What a frame costs the cluster, and so what it takes from the two budgets below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    /// A move in the player's own match, a `hello` or a control frame. Up to the rate of [`RESERVE`],
    /// these don't count against the address, since a player must not lose time for a neighbour.
    Essential,
    /// It is answered by this node alone.
    Local,
    /// It is written to the store by a lobby.
    Lobby,
    /// It needs a view, or the search for a match that this node does not know.
    Lookup,
}

impl Cost {
    pub fn tokens(self) -> u32 {
        match self {
            Self::Essential | Self::Local => 1,
            Self::Lobby => 2,
            Self::Lookup => 5,
        }
    }
}

/// A person sends a frame every few seconds, and a few dozen at once after reconnecting.
pub const FRAMES: Rate = Rate {
    name: "frames_per_socket",
    what: "commands",
    burst: 400,
    every: Duration::from_millis(20),
};

/// The essential frames that a socket may send whatever its address has sent. No person needs more.
pub const RESERVE: Rate =
    Rate { name: "frames_per_address", what: "commands", burst: 20, every: Duration::from_secs(1) };

/// This allows for a thousand of an address's sockets to ask for a match at the same moment. A larger
/// burst would keep a node and a match's owner busy for long enough to delay other players.
pub const ADDRESS_FRAMES: Rate = Rate {
    name: "frames_per_address",
    what: "commands from your address",
    burst: 5_000,
    every: Duration::from_millis(1),
};

/// An offer outlives its socket, so the limit on sockets does not bound an address's offers.
pub const OFFERS: Rate = Rate {
    name: "offers_per_address",
    what: "offers from your address",
    burst: 1_000,
    every: Duration::from_millis(200),
};

/// Each challenge is shown to another person, so a player can't make many.
pub const CHALLENGES: Rate = Rate {
    name: "challenges_per_player",
    what: "challenges",
    burst: 10,
    every: Duration::from_secs(10),
};

/// This protects a player's rival and not the server, so no address is exempt from it.
pub const PHRASES: Rate =
    Rate { name: "phrases_per_player", what: "phrases", burst: 4, every: Duration::from_secs(5) };

/// A socket is closed once frames of this cost in all have been refused. The count starts again
/// whenever the socket has been quiet for [`FORGIVEN_AFTER`].
pub const MAX_REFUSED_FRAMES: u32 = 200;
/// Beyond this cost, the socket is read only after the others.
pub const PROMPTLY_REFUSED_FRAMES: u32 = 10;
pub const FORGIVEN_AFTER: Millis = Millis(1_000);

/// A carrier puts a few thousand phones behind one address, and they all reconnect at a deploy.
pub const SOCKETS_PER_ADDRESS: usize = 2_000;
pub const HANDSHAKES: Rate = Rate {
    name: "handshakes_per_address",
    what: "new sockets",
    burst: 2_000,
    every: Duration::from_millis(10),
};

/// This allows for several tabs and devices, and for dead sockets that have not been noticed yet.
pub const SOCKETS_PER_PLAYER: usize = 16;

/// How many unanswered commands a player may have, for one match or for the lobby.
pub const MAX_WAITING: usize = 16;

/// How many matches a socket may watch. This is more than a person can look at.
pub const MAX_WATCHES: usize = 32;

/// Replaces the two limits above for an address that is exempt from limits. Its lists must still
/// be bounded.
pub const MAX_IF_EXEMPT: usize = 4_096;

/// How long a client with too many sockets is told to wait. A dead socket is noticed in this time.
pub const RETRY_AFTER: Duration = Duration::from_secs(15);

pub fn too_many_waiting() -> Failure {
    limit::count_hit("commands_waiting");
    Failure::rate_limited(
        "too many of your commands are waiting for an answer",
        Duration::from_millis(500),
    )
}
