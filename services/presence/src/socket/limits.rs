//! How much of this node one socket, one player and one address may use.

use std::time::Duration;

use picas_protocol::Failure;
use picas_rules::Millis;
use picas_runtime::limit::{self, Rate};

/// A person sends a frame every few seconds, and a few dozen at once after reconnecting.
pub const FRAMES: Rate = Rate {
    name: "frames_per_socket",
    what: "commands",
    burst: 200,
    every: Duration::from_millis(20),
};

/// A socket is closed once this many of its frames have been refused. The count starts again
/// whenever the socket has been quiet for [`FORGIVEN_AFTER`].
pub const MAX_REFUSED_FRAMES: u8 = 200;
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
