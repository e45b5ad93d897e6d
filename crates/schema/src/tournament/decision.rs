//! Whether a tournament's pairing was started or called off. It is written once, in the write that
//! seats the players. So an owner that repeats its work after a crash, or one that has been replaced
//! without knowing it, can neither start a match twice nor start one that was called off.
//!
//! Writer: the tournament's owner.

use std::time::Duration;

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::MatchId;
use picas_rules::BySeat;
use picas_store::{Change, Key, Slot, StoreError, Write};
use picas_tournament::Absence;
use serde::{Deserialize, Serialize};

/// This is longer than a match's clocks allow it to last. If the match does outlast it, its seats show
/// that it was started.
const KEPT_FOR: Duration = Duration::from_secs(3 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Started,
    CalledOff { withdrawn: BySeat<bool>, absent: BySeat<Option<Absence>> },
}

pub async fn read(node: &Node, id: MatchId) -> Result<Option<Decision>, StoreError> {
    let [record] = Record::read(node, Slot::Lobby, [key(id)]).await?;
    record.value()
}

/// Adds the decision to a write to the lobby's slot, which then fails if there is one already.
pub fn make(write: &mut Write, id: MatchId, decision: Decision) {
    write.guards.push((key(id), None));
    write.changes.push(Change::PutFor(key(id), encode(&decision), KEPT_FOR));
}

fn key(id: MatchId) -> Key {
    Key::plain("pairing", id)
}
