use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::tournament::{Plan, Tournament};
use picas_protocol::{Done, ErrorCode, Failure, Player, PlayerId, TournamentId};
use picas_runtime::BasePath;
use picas_runtime::limit::{self, ClientAddress, Limiter, Rate};
use picas_schema::tournament::request::TournamentRequest;

use super::context::Context;
use super::owner::Owner;
use super::reader::Reader;
use super::{creation, schedules};
use crate::database::Database;
use crate::error::{LobbyError, retry_on_conflict};
use crate::host_site::LinkTemplate;
use crate::matchmaking::MatchStarter;
use crate::requests::Requests;
use crate::settings::Settings;

const CREATION_RATE: Rate = Rate {
    name: "new_tournaments_per_address",
    what: "new tournaments",
    burst: 200,
    every: Duration::from_secs(10),
};

/// This lets a whole school mistype its codes, and keeps one address from finding private tournaments.
const CODE_RATE: Rate = Rate {
    name: "codes_per_address",
    what: "tournament codes",
    burst: 2000,
    every: Duration::from_millis(500),
};

/// A download costs one of these for each thousand rows.
const DOWNLOAD_RATE: Rate = Rate {
    name: "downloads_per_address",
    what: "downloads",
    burst: 1000,
    every: Duration::from_millis(500),
};

/// The state of this feature.
pub struct Tournaments {
    pub owner: Rc<Owner>,
    pub reader: Reader,
    pub(super) base_path: BasePath,
    pub(super) links: Option<LinkTemplate>,
    pub(super) code_limit: Limiter<IpAddr>,
    pub(super) download_limit: Limiter<IpAddr>,
    creation_limit: Limiter<IpAddr>,
    takes_guests: bool,
}

impl Tournaments {
    pub fn new(
        node: &Node,
        settings: &Settings,
        database: &Rc<Database>,
        starter: &Rc<MatchStarter>,
    ) -> Self {
        limit::declare(&[
            "joins_per_player",
            "players_per_tournament",
            "tournaments_per_address",
            "tournaments_per_host",
            "tournaments_per_node",
        ]);
        let owner = Rc::new(Owner::new(Context {
            node: node.clone(),
            starter: starter.clone(),
            database: database.clone(),
            name_filter: settings.access.name_filter,
            pending: Requests::new("tournaments"),
        }));
        Self {
            reader: Reader::new(owner.clone()),
            owner,
            links: settings.host_site.links.clone(),
            base_path: settings.base_path.clone(),
            code_limit: Limiter::new(CODE_RATE),
            download_limit: Limiter::new(DOWNLOAD_RATE),
            creation_limit: Limiter::new(CREATION_RATE),
            takes_guests: settings.access.guests,
        }
    }

    pub fn start(self: &Rc<Self>) {
        let (node, tournaments) = (&self.owner.cx.node, self.clone());
        node.spawn(self.owner.clone().keep_scanning());
        node.spawn(schedules::keep_creating(self.owner.clone()));
        node.spawn(async move { tournaments.reader.keep_emptying().await });
    }

    pub fn is_busy(&self) -> bool {
        self.owner.cx.pending.is_busy()
    }

    /// `host` is `None` for the operator, who has no limits.
    pub async fn create(
        &self,
        plan: &Plan,
        host: Option<Player>,
        client: Option<ClientAddress>,
    ) -> Result<Tournament, LobbyError> {
        let cx = &self.owner.cx;
        if host.as_ref().is_some_and(|host| !host.account && !self.takes_guests) {
            let message = "this server takes no guests: log in";
            return Err(LobbyError::refused(ErrorCode::AccountRequired, message));
        }
        creation::define(cx, plan, host.clone())?;
        let limited = client.filter(|client| host.is_some() && !client.is_unlimited);
        limited.map(|client| self.creation_limit.admit(client)).transpose()?;
        cx.starter.require_open().await?;
        if !self.owner.has_room() {
            return Err(Failure::server_full().into());
        }
        // Each attempt has a new code, in case that was the conflict.
        let attempt = async || {
            let definition = creation::define(cx, plan, host.clone())?;
            creation::create(cx, &definition, limited.map(|client| client.address)).await
        };
        let created = retry_on_conflict(attempt).await?;
        self.owner.announce(created.id);
        Ok(created)
    }

    pub async fn join(&self, player: &Player, id: TournamentId) -> Result<Done, LobbyError> {
        self.command(id, TournamentRequest::Join(player.clone())).await
    }

    pub async fn leave(&self, player: PlayerId, id: TournamentId) -> Result<Done, LobbyError> {
        self.command(id, TournamentRequest::Leave(player)).await
    }

    /// Presence sends these commands to the owner, and repeats them. One is never passed on, since a
    /// late copy could then undo the player's next command.
    async fn command(&self, id: TournamentId, body: TournamentRequest) -> Result<Done, LobbyError> {
        let cx = &self.owner.cx;
        if !cx.owns(id) {
            return Err(LobbyError::Unavailable);
        }
        let send =
            |request| self.owner.deliver(id, cx.node.id(), Duration::ZERO, request, body.clone());
        cx.pending.ask(send).await??;
        self.reader.forget(id);
        Ok(Done::default())
    }
}
