use std::net::IpAddr;
use std::rc::Rc;

use picas_cluster::Node;
use picas_records::Records;
use picas_runtime::limit::Limiter;
use picas_runtime::token::Tokens;

use super::devices::KnownDevices;
use super::guest_writer::GuestWriter;
use super::limits::Limits;
use super::revision_sync::RevisionSync;
use crate::database::Database;
use crate::platform_users::PlatformUsers;
use crate::settings::{Access, Settings};

/// The state of this feature.
pub struct Accounts {
    pub(super) node: Node,
    pub(super) database: Rc<Database>,
    pub(super) access: Access,
    pub(super) tokens: Tokens,
    pub(super) devices: KnownDevices,
    pub(super) limits: Limits,
    pub(super) platform_users: PlatformUsers,
    pub(super) guest_writer: Rc<GuestWriter>,
    pub(super) revisions: RevisionSync,
}

impl Accounts {
    /// Exports count against `export_limit`, which reviews of matches share.
    pub fn new(
        node: &Node,
        settings: &Settings,
        database: &Rc<Database>,
        export_limit: Rc<Limiter<IpAddr>>,
    ) -> Self {
        Self {
            node: node.clone(),
            database: database.clone(),
            access: settings.access.clone(),
            tokens: settings.tokens.clone(),
            devices: KnownDevices::new(settings),
            platform_users: PlatformUsers::new(node, settings),
            limits: Limits::new(export_limit),
            guest_writer: Rc::new(GuestWriter::new(database.clone())),
            revisions: RevisionSync { node: node.clone(), database: database.clone() },
        }
    }

    /// Starts the tasks that need a database.
    pub fn start(&self, records: &Records) {
        self.node.spawn(self.revisions.clone().run(records.clone()));
        self.node.spawn(self.guest_writer.clone().run(records.clone()));
        if let Some(platform) = self.access.platform.clone() {
            self.node.spawn(async move { platform.load_keys().await });
        }
    }
}
