use std::time::Duration;

use picas_protocol::{ErrorCode, Failure, Name};
use picas_records::{Ladder, Platform, Records, Webhook, is_offensive};
use picas_runtime::BasePath;
use picas_runtime::limit::Networks;
use picas_runtime::token::Tokens;

use crate::host_site::HostSite;

/// How the operator has configured the lobby.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The grace period of new matches.
    pub grace: Duration,
    /// The age at which a match's log is deleted from the database, if ever.
    pub prune_logs_after: Option<Duration>,
    /// Where the page opens its socket, if not on its own origin.
    pub socket_url: Option<String>,
    pub base_path: BasePath,
    pub tokens: Tokens,
    pub networks: Networks,
    /// Without a database, only guests can play.
    pub records: Option<Records>,
    pub access: Access,
    pub ladder: Ladder,
    pub host_site: HostSite,
    pub webhook: Option<Webhook>,
}

/// Which ways of logging in are switched on, and who else may use the server.
#[derive(Clone, Debug)]
pub struct Access {
    pub guests: bool,
    pub passwords: bool,
    pub platform: Option<Platform>,
    pub operator_keys: Option<Tokens>,
    /// The origins that may put the page in a frame.
    pub frame_ancestors: Vec<String>,
    /// The origins whose pages may call the API.
    pub allowed_origins: Vec<String>,
    pub name_filter: NameFilter,
}

impl Default for Access {
    fn default() -> Self {
        Self {
            guests: true,
            passwords: true,
            platform: None,
            operator_keys: None,
            frame_ancestors: Vec::new(),
            allowed_origins: Vec::new(),
            name_filter: NameFilter { is_on: false },
        }
    }
}

/// Whether players are kept from choosing offensive names.
#[derive(Clone, Copy, Debug)]
pub struct NameFilter {
    pub is_on: bool,
}

impl NameFilter {
    pub(crate) fn check(self, name: Name) -> Result<Name, Failure> {
        match self.is_on && is_offensive(&name) {
            true => {
                Err(Failure::new(ErrorCode::OffensiveName, "this server does not allow this name"))
            }
            false => Ok(name),
        }
    }
}
