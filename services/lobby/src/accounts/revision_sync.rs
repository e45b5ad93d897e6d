//! Copies revocations, bans, new names and blocks from SQL to the store, where presence nodes read them.
//! Its query each second also tells the lobby whether the database is up.
//!
//! This module is the only writer of the cursor that says how far the copy has come.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_records::{Error, Member, Records};
use picas_runtime::token::{self, TokenSubject};
use picas_schema::revision::{self, Revision};
use picas_store::{Change, Key, Slot, StoreError, Write};
use tokio::time::sleep;

use crate::database::Database;
use crate::matchmaking::{rename_in_match, withdraw_all};

const POLL_EVERY: Duration = Duration::from_secs(1);
const REVISIONS_AT_ONCE: u16 = 500;

pub fn revision_of(member: &Member) -> Revision {
    let Member { player, revision, epoch, logged_out, banned, .. } = member;
    let overrides_token = player.account || player.deleted || member.name_is_fixed;
    Revision {
        number: *revision,
        epoch: *epoch,
        logged_out: logged_out.clone(),
        banned: *banned,
        player: overrides_token.then(|| player.clone()),
        blocks: member.blocks.clone(),
    }
}

/// Keeps the revisions in the store equal to those in SQL.
#[derive(Clone)]
pub struct RevisionSync {
    pub node: Node,
    pub database: Rc<Database>,
}

impl RevisionSync {
    /// Copies one member's revision now. If the store is down, [`Self::run`] copies it later.
    pub async fn try_publish(&self, member: &Member) {
        if member.revision > 0 {
            let _ = self.publish(member).await;
        }
    }

    /// Does the same for a member who was moderated or deleted. It also cancels their offers and
    /// seek, and takes their old name out of their live match.
    pub async fn apply(&self, member: &Member) {
        self.try_publish(member).await;
        let _ = withdraw_all(&self.node, member.player.id).await;
        let _ = rename_in_match(&self.node, &member.player).await;
    }

    pub async fn apply_all(&self, members: &[Member]) {
        join_all(members.iter().map(|member| self.apply(member))).await;
    }

    /// Revokes a guest's tokens in the store alone, on a server that has no database.
    pub async fn revoke_guest(&self, guest: &TokenSubject) -> Result<(), StoreError> {
        let known = revision::read(&self.node, guest.player.id).await?;
        let revoked = Revision { number: known.number + 1, epoch: guest.epoch + 1, ..known };
        revision::publish(&self.node, guest.player.id, &revoked, token::LIFETIME).await
    }

    pub async fn run(self, records: Records) {
        let (mut was_up, mut checked) = (true, 0);
        loop {
            let caught_up = self.catch_up(&records).await;
            match &caught_up {
                Err(cause) if was_up => {
                    tracing::warn!(node = %self.node.id(), %cause, "can't use the database")
                }
                Ok(_) if !was_up => {
                    tracing::info!(node = %self.node.id(), "the database is back")
                }
                _ => {}
            }
            was_up = caught_up.is_ok();
            self.database.set_up(was_up);
            if caught_up != Ok(false) {
                checked = self.repair(&records, checked).await.unwrap_or(checked);
                sleep(POLL_EVERY).await;
            }
        }
    }

    /// Copies a batch of the revisions after the cursor, and returns false if another should follow
    /// at once. A store that was emptied has lost the cursor too, and so gets everything again.
    async fn catch_up(&self, records: &Records) -> Result<bool, Error> {
        records.prepare().await?;
        let node = &self.node;
        let Ok([cursor]) =
            Record::read(node, Slot::Lobby, [Key::plain("cluster", "mirrored")]).await
        else {
            return Ok(true);
        };
        let since = cursor.value().ok().flatten().unwrap_or_default();
        let members = records.revised_since(since, REVISIONS_AT_ONCE).await?;
        let Some(last) = members.last() else { return Ok(true) };
        let copy = async {
            try_join_all(members.iter().map(|member| self.publish(member))).await?;
            let mut write = Write::default();
            cursor.guard(&mut write);
            write.changes.push(Change::Put(cursor.key, encode(&last.revision)));
            node.store().write(Slot::Lobby, write).await
        };
        Ok(copy.await.is_err() || members.len() < usize::from(REVISIONS_AT_ONCE))
    }

    /// One primary of a Redis Cluster can lose its revisions while the cursor survives on another.
    /// To repair that, one lobby keeps copying all revisions in a loop, one batch each second.
    /// Returns the position at which the next batch starts.
    async fn repair(&self, records: &Records, since: u64) -> Option<u64> {
        let node = &self.node;
        if node.lobby_for("mirror") != Some(node.id()) || !self.database.is_up() {
            return None;
        }
        let members = records.revised_since(since, REVISIONS_AT_ONCE).await.ok()?;
        try_join_all(members.iter().map(|member| self.publish(member))).await.ok()?;
        Some(members.get(usize::from(REVISIONS_AT_ONCE) - 1).map_or(0, |last| last.revision))
    }

    /// A revision is kept only as long as a token lasts, since it concerns only older tokens.
    pub async fn publish(&self, member: &Member) -> Result<(), StoreError> {
        revision::publish(&self.node, member.player.id, &revision_of(member), token::LIFETIME).await
    }
}
