//! The routes for a player's follows and blocks.

use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use actix_web::http::{Method, StatusCode};
use futures_util::future::try_join_all;
use picas_cluster::Node;
use picas_protocol::friends::{FriendList, NamedPlayer, PlayerList, Privacy, Relation};
use picas_protocol::{Failure, Player, PlayerId};
use picas_records::Records;
use picas_runtime::limit::{Limiter, Rate};
use schemars::JsonSchema;
use serde::Deserialize;

use super::status;
use crate::accounts::RevisionSync;
use crate::api::{Bearer, Call, Operation, Routes, bad_request, parse_name};
use crate::database::Database;
use crate::error::LobbyError;

/// A page that shows the list of follows reads it every few seconds. A long list counts several times.
const READS: Rate = Rate {
    name: "friend_reads_per_address",
    what: "requests about friends",
    burst: 2_000,
    every: Duration::from_millis(5),
};
const FOLLOWS_PER_READ: usize = 10;

const CHANGES: Rate = Rate {
    name: "friend_changes_per_address",
    what: "follows and blocks",
    burst: 500,
    every: Duration::from_millis(200),
};

/// The state of this feature.
pub struct Friends {
    node: Node,
    database: Rc<Database>,
    revisions: RevisionSync,
    reads: Limiter<IpAddr>,
    changes: Limiter<IpAddr>,
}

impl Friends {
    pub fn new(node: &Node, database: &Rc<Database>) -> Self {
        Self {
            node: node.clone(),
            database: database.clone(),
            revisions: RevisionSync { node: node.clone(), database: database.clone() },
            reads: Limiter::new(READS),
            changes: Limiter::new(CHANGES),
        }
    }

    /// Counts a request against a limit, and returns the database and the caller.
    fn admit<'a, Q, B>(
        &self,
        limit: &Limiter<IpAddr>,
        call: &'a Call<Q, B>,
    ) -> Result<(&Records, &'a Player), Failure> {
        let records = self.database.records()?;
        limit.admit(call.client)?;
        Ok((records, &call.caller()?.player))
    }

    async fn set_block<B>(
        &self,
        call: &Call<(), B>,
        other: PlayerId,
        is_blocked: bool,
    ) -> Result<(), LobbyError> {
        let (records, caller) = self.admit(&self.changes, call)?;
        Ok(self.revisions.publish(&records.set_block(caller, other, is_blocked).await?).await?)
    }
}

pub fn routes(mut routes: Routes<Friends>) {
    let get = |path, summary| Operation::get(path, summary).by(Bearer::Player);
    let change = |method, path, summary| Operation {
        status: StatusCode::NO_CONTENT,
        ..Operation::new(method, path, summary).by(Bearer::Player)
    };
    routes.add(get("/me/follows", "Whom you follow, and what they are doing"), list_follows);
    routes.add(change(Method::POST, "/me/follows", "Follow a player"), follow);
    routes.add(change(Method::DELETE, "/me/follows/{id}", "Stop following a player"), unfollow);
    routes.add(get("/me/blocks", "Whom you have blocked"), list_blocks);
    routes.add(change(Method::POST, "/me/blocks", "Block a player"), block);
    routes.add(change(Method::DELETE, "/me/blocks/{id}", "Lift a block"), unblock);
    routes.add(get("/me/relations/{id}", "Your score against a player, and more"), show_relation);
    routes.add(get("/me/privacy", "What your followers may see"), show_privacy);
    routes.add(change(Method::PUT, "/me/privacy", "Hide or show your status"), set_privacy);
    routes.add(get("/players", "The accounts whose name begins with a text"), search);
}

fn other_player(call: &Call<(), NamedPlayer>) -> Result<PlayerId, Failure> {
    let other = call.body.player.parse().map_err(|_| Failure::no_such_player())?;
    if other == call.caller()?.player.id {
        Err(bad_request("this player is you"))
    } else {
        Ok(other)
    }
}

async fn list_follows(friends: &Friends, call: Call) -> Result<FriendList, LobbyError> {
    let (records, caller) = friends.admit(&friends.reads, &call)?;
    let follows = records.follows(caller.id).await?;
    (0..follows.len() / FOLLOWS_PER_READ).try_for_each(|_| friends.reads.admit(call.client))?;
    let lookups =
        follows.into_iter().map(|followed| status::look_up(&friends.node, caller.id, followed));
    let mut players = try_join_all(lookups).await?;
    players.sort_by_cached_key(|friend| {
        (friend.status, friend.player.name.as_str().to_lowercase(), friend.player.id)
    });
    Ok(FriendList { players })
}

async fn follow(friends: &Friends, call: Call<(), NamedPlayer>) -> Result<(), LobbyError> {
    let (records, caller) = friends.admit(&friends.changes, &call)?;
    Ok(records.follow(caller, other_player(&call)?).await?)
}

async fn unfollow(friends: &Friends, call: Call) -> Result<(), LobbyError> {
    let (records, caller) = friends.admit(&friends.changes, &call)?;
    Ok(records.unfollow(caller, call.player_id()?).await?)
}

async fn list_blocks(friends: &Friends, call: Call) -> Result<PlayerList, LobbyError> {
    let (records, caller) = friends.admit(&friends.reads, &call)?;
    Ok(records.blocks(caller.id).await?.into())
}

async fn block(friends: &Friends, call: Call<(), NamedPlayer>) -> Result<(), LobbyError> {
    friends.set_block(&call, other_player(&call)?, true).await
}

async fn unblock(friends: &Friends, call: Call) -> Result<(), LobbyError> {
    friends.set_block(&call, call.player_id()?, false).await
}

async fn show_relation(friends: &Friends, call: Call) -> Result<Relation, LobbyError> {
    let (records, caller) = friends.admit(&friends.reads, &call)?;
    Ok(records.relation(caller.id, call.player_id()?).await?)
}

async fn show_privacy(friends: &Friends, call: Call) -> Result<Privacy, LobbyError> {
    let (records, caller) = friends.admit(&friends.reads, &call)?;
    Ok(Privacy { hides_status: records.hides_status(caller.id).await? })
}

async fn set_privacy(friends: &Friends, call: Call<(), Privacy>) -> Result<(), LobbyError> {
    let (records, caller) = friends.admit(&friends.changes, &call)?;
    Ok(records.set_hides_status(caller, call.body.hides_status).await?)
}

#[derive(Deserialize, JsonSchema)]
struct SearchQuery {
    /// Letter case does not matter.
    name: String,
}

async fn search(friends: &Friends, call: Call<SearchQuery>) -> Result<PlayerList, LobbyError> {
    let (records, _) = friends.admit(&friends.reads, &call)?;
    let found = records.find_accounts(&parse_name(&call.query.name)?).await?;
    Ok(found
        .into_iter()
        .filter(|member| !member.banned)
        .map(|member| member.player)
        .collect::<Vec<_>>()
        .into())
}
