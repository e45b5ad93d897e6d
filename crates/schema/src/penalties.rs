//! Penalty points for abandoning public matches (a walk-out), and the pause from public pairing that
//! they earn.
//!
//! Writer: the match's owner, when a match ends. There is one exception: the lobby calls [`restore`].

use std::time::Duration;

use picas_protocol::{MatchId, PlayerId};
use serde::{Deserialize, Serialize};

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_store::{Change, Key, Slot, StoreError, Write};

/// A finished match takes one point off, so a player whose connection fails in one match of four
/// never collects points.
const POINTS_PER_WALKOUT: u32 = 3;

/// The third walk-out in a row earns the first pause, and each further one doubles it.
const FIRST_PAUSE_AT: u32 = 3 * POINTS_PER_WALKOUT;
const FIRST_PAUSE: Duration = Duration::from_secs(60);
const MAX_DOUBLINGS: u32 = 6;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Penalties {
    points: u32,
    /// Milliseconds since 1970.
    paused_until: u64,
    /// The last match that was counted, so that counting it again changes nothing.
    last: Option<MatchId>,
}

impl Penalties {
    fn after(self, walked_out: bool, now: Duration) -> Self {
        if !walked_out {
            return Self { points: self.points.saturating_sub(1), ..self };
        }
        let points = self.points.saturating_add(POINTS_PER_WALKOUT);
        let pause = points.checked_sub(FIRST_PAUSE_AT).map_or(Duration::ZERO, |over| {
            FIRST_PAUSE * (1 << (over / POINTS_PER_WALKOUT).min(MAX_DOUBLINGS))
        });
        Self { points, paused_until: (now + pause).as_millis() as u64, ..self }
    }
}

/// Adds to a write to the lobby's slot the player's points after a public match.
pub async fn count(
    node: &Node,
    write: &mut Write,
    player: PlayerId,
    id: MatchId,
    walked_out: bool,
) -> Result<(), StoreError> {
    let (record, before) = read(node, player).await?;
    let after = before.after(walked_out, node.time_of_day());
    if before.last != Some(id) && after != before {
        record.guard(write);
        let value = encode(&Penalties { last: Some(id), ..after });
        write.changes.push(Change::PutFor(record.key, value, FORGOTTEN_AFTER));
    }
    Ok(())
}

/// What is left of the player's pause.
pub async fn pause_left(node: &Node, player: PlayerId) -> Result<Option<Duration>, StoreError> {
    let (_, penalties) = read(node, player).await?;
    let left = Duration::from_millis(penalties.paused_until).checked_sub(node.time_of_day());
    // Without a pause, `paused_until` is when the last walk-out happened, by another machine's clock.
    // That clock may be a little ahead of ours, which must not look like a pause.
    Ok(left.filter(|_| penalties.points >= FIRST_PAUSE_AT))
}

/// The player's points and pause as text, which names neither them nor a match.
pub async fn export(node: &Node, player: PlayerId) -> Result<Option<String>, StoreError> {
    let (_, penalties) = read(node, player).await?;
    Ok((penalties.points > 0).then(|| encode(&Penalties { last: None, ..penalties })))
}

/// Gives a new player what [`export`] gave for their deleted account, unless that would be forgotten by now.
pub async fn restore(node: &Node, player: PlayerId, exported: &str) -> Result<(), StoreError> {
    let penalties: Penalties = serde_json::from_str(exported).unwrap_or_default();
    let forgotten_at = Duration::from_millis(penalties.paused_until) + FORGOTTEN_AFTER;
    if let Some(left) = forgotten_at.checked_sub(node.time_of_day()) {
        let changes = vec![Change::PutFor(key(player), encode(&penalties), left)];
        node.store().write(Slot::Lobby, Write { guards: Vec::new(), changes }).await?;
    }
    Ok(())
}

fn key(player: PlayerId) -> Key {
    Key::plain("conduct", player)
}

async fn read(node: &Node, player: PlayerId) -> Result<(Record, Penalties), StoreError> {
    let [record] = Record::read(node, Slot::Lobby, [key(player)]).await?;
    let penalties = record.value()?.unwrap_or_default();
    Ok((record, penalties))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pause in minutes after each match: `x` is a walk-out.
    fn pauses(matches: &str) -> Vec<u64> {
        let step = |penalties: &mut Penalties, symbol| {
            *penalties =
                Penalties { paused_until: 0, ..*penalties }.after(symbol == 'x', Duration::ZERO);
            Some(penalties.paused_until / 60_000)
        };
        matches.chars().scan(Penalties::default(), step).collect()
    }

    #[test]
    fn the_pause_grows_with_each_walkout_up_to_about_an_hour() {
        assert_eq!(pauses("xxxxxxxxxx"), [0, 0, 1, 2, 4, 8, 16, 32, 64, 64]);
    }

    #[test]
    fn matches_that_are_played_out_make_up_for_it() {
        assert_eq!(pauses(&"x...".repeat(20)), [0; 80]);
        assert_eq!(pauses("xxx...x"), [0, 0, 1, 0, 0, 0, 1]);
    }
}
