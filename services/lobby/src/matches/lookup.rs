use picas_cluster::Node;
use picas_protocol::{Failure, MatchId};
use picas_rules::Outcome;
use picas_schema::log::{Entry, Seating};
use picas_schema::starting;

use crate::error::LobbyError;

/// A match's seating, and its outcome if it has ended. Only the first and last entries of its log
/// are read, so the cost does not depend on the match's length.
pub async fn find_match(
    node: &Node,
    id: MatchId,
) -> Result<(Seating, Option<Outcome>), LobbyError> {
    let starting = starting::read(node, id).await?;
    let Some((first, last)) = node.store().ends(node.shard_of(id.as_str()), id.as_str()).await?
    else {
        return Ok((starting.value()?.ok_or_else(Failure::no_such_match)?, None));
    };
    let seating = Entry::decode(&first).ok().and_then(|entry| entry.seating);
    let outcome = Entry::decode(&last).ok().map(|entry| entry.outcome());
    Ok(seating.zip(outcome).ok_or_else(Failure::unavailable)?)
}
