//! Copies revocations, bans and new names from SQL to the store, where presence nodes read them.
//! Its look at the database each second is also how the lobby knows whether that is up.

use std::time::Duration;

use futures_util::future::try_join_all;
use picas_cluster::record::{Record, encode};
use picas_records::{Error, Member, Records};
use picas_runtime::token;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use picas_store::{Change, Key, Slot, StoreError, Write};
use tokio::time::sleep;

use crate::seating::withdraw;
use crate::service::retry_on_conflict;
use crate::{Lobby, metrics};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const REVISIONS_AT_ONCE: u16 = 500;

pub fn revision_of(member: &Member) -> Revision {
    let Member { player, revision, epoch, banned, .. } = member;
    let is_ours = player.account || member.name_is_fixed;
    Revision {
        number: *revision,
        epoch: *epoch,
        banned: *banned,
        player: is_ours.then(|| player.clone()),
    }
}

impl Lobby {
    /// At once if the store answers, and otherwise within a second of its return.
    pub(crate) async fn mirror_soon(&self, member: &Member) {
        if member.revision > 0 {
            let _ = self.mirror(member).await;
        }
    }

    /// The same, and takes down the offers and the seek that show the player's old name.
    pub(crate) async fn enforce(&self, member: &Member) {
        self.mirror_soon(member).await;
        let _ = retry_on_conflict(async || {
            let mut player_state = PlayerState::read(&self.0.node, member.player.id).await?;
            let changes = withdraw(&mut player_state);
            self.save(&player_state, changes).await
        })
        .await;
    }

    pub(crate) async fn keep_mirroring(self, records: Records) {
        let (mut was_up, mut checked) = (true, 0);
        loop {
            let caught_up = self.catch_up(&records).await;
            match &caught_up {
                Err(cause) if was_up => {
                    tracing::warn!(node = %self.0.node.id(), %cause, "can't use the database")
                }
                Ok(_) if !was_up => {
                    tracing::info!(node = %self.0.node.id(), "the database is back")
                }
                _ => {}
            }
            was_up = caught_up.is_ok();
            self.0.database_is_up.set(was_up);
            metrics::DATABASE_DOWN.set((!was_up).into());
            if caught_up != Ok(false) {
                checked = self.check_on(&records, checked).await.unwrap_or(checked);
                sleep(LOOK_EVERY).await;
            }
        }
    }

    /// False if there is more to copy at once. A store that was emptied has lost the cursor too, and gets everything again.
    async fn catch_up(&self, records: &Records) -> Result<bool, Error> {
        records.prepare().await?;
        let node = &self.0.node;
        let Ok([cursor]) =
            Record::read(node, Slot::Lobby, [Key::plain("cluster", "mirrored")]).await
        else {
            return Ok(true);
        };
        let since = cursor.value().ok().flatten().unwrap_or_default();
        let members = records.revised_since(since, REVISIONS_AT_ONCE).await?;
        let Some(last) = members.last() else { return Ok(true) };
        let copy = async {
            try_join_all(members.iter().map(|member| self.mirror(member))).await?;
            let mut write = Write::default();
            cursor.guard(&mut write);
            write.changes.push(Change::Put(cursor.key, encode(&last.revision)));
            node.store().write(Slot::Lobby, write).await
        };
        Ok(copy.await.is_err() || members.len() < usize::from(REVISIONS_AT_ONCE))
    }

    /// One primary of a Redis Cluster can lose its share and leave the cursor standing. So one lobby
    /// goes round all revisions for ever, a few each second. Returns how far it has come.
    async fn check_on(&self, records: &Records, since: u64) -> Option<u64> {
        let node = &self.0.node;
        if node.lobby_for("mirror") != Some(node.id()) || !self.0.database_is_up.get() {
            return None;
        }
        let members = records.revised_since(since, REVISIONS_AT_ONCE).await.ok()?;
        try_join_all(members.iter().map(|member| self.mirror(member))).await.ok()?;
        Some(members.get(usize::from(REVISIONS_AT_ONCE) - 1).map_or(0, |last| last.revision))
    }

    /// It need only outlive the tokens that were issued before it.
    async fn mirror(&self, member: &Member) -> Result<(), StoreError> {
        revision::publish(&self.0.node, member.player.id, &revision_of(member), token::LIFETIME)
            .await
    }
}
