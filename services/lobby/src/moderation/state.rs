use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::PlayerId;
use picas_records::{Platform, Records};
use picas_runtime::limit::{Limiter, Rate};
use tokio::time::sleep;

use super::analysis;
use crate::accounts::RevisionSync;
use crate::database::Database;
use crate::platform_users::PlatformUsers;
use crate::settings::Settings;

const PLAYERS_REPORTS: Rate = Rate {
    name: "reports_per_player",
    what: "reports",
    burst: 10,
    every: Duration::from_secs(360),
};
const ADDRESSES_REPORTS: Rate = Rate {
    name: "reports_per_address",
    what: "reports",
    burst: 100,
    every: Duration::from_secs(30),
};

const BANS_CHECKED_EVERY: Duration = Duration::from_millis(500);

/// The state of this feature.
pub struct Moderation {
    pub(super) node: Node,
    pub(super) database: Rc<Database>,
    pub(super) revisions: RevisionSync,
    pub(super) platform: Option<Platform>,
    pub(super) platform_users: PlatformUsers,
    pub(super) players_reports: Limiter<PlayerId>,
    pub(super) addresses_reports: Limiter<IpAddr>,
}

impl Moderation {
    pub fn new(node: &Node, settings: &Settings, database: &Rc<Database>) -> Self {
        Self {
            node: node.clone(),
            database: database.clone(),
            revisions: RevisionSync { node: node.clone(), database: database.clone() },
            platform: settings.access.platform.clone(),
            platform_users: PlatformUsers::new(node, settings),
            players_reports: Limiter::new(PLAYERS_REPORTS),
            addresses_reports: Limiter::new(ADDRESSES_REPORTS),
        }
    }

    /// Starts the tasks that analyse rated matches, and end bans.
    pub fn start(&self, records: &Records) {
        self.node.spawn(analysis::run(self.node.clone(), records.clone()));
        self.node.spawn(keep_ending_bans(self.revisions.clone(), records.clone()));
    }
}

async fn keep_ending_bans(revisions: RevisionSync, records: Records) {
    let node = &revisions.node;
    loop {
        sleep(BANS_CHECKED_EVERY).await;
        if node.current_lobby_for("bans") == Some(node.id()) && revisions.database.is_up() {
            for member in records.lift_ended_bans().await.unwrap_or_default() {
                revisions.try_publish(&member).await;
            }
        }
    }
}
