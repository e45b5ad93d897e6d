//! How long an offer or a seek stays open after its player has disconnected.

use std::time::Duration;

use picas_cluster::Node;
use tokio::time::Instant;

/// The limit for a public offer or a seek.
pub const PUBLIC_KEPT_FOR: Duration = Duration::from_secs(60);

/// The limit for a private offer, whose owner may be in another app to send the link.
pub const PRIVATE_KEPT_FOR: Duration = Duration::from_secs(30 * 60);

/// How long a player who disconnected at `since` has been away. Time in which our own outage kept
/// them from connecting does not count.
pub fn time_away(node: &Node, since: Instant) -> Duration {
    since.elapsed().saturating_sub(node.downtime_since(since))
}
