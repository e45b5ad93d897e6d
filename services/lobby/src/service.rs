//! Creates the lobby's features, starts their tasks, and passes each message to the right one.

use std::rc::Rc;
use std::time::Duration;

use actix_web::web::ServiceConfig;
use picas_cluster::{Node, Signal};
use picas_protocol::TournamentId;
use picas_protocol::tournament::{Plan, Tournament};
use picas_runtime::limit::{self, Limiter};
use picas_schema::message::ToLobby;
use picas_schema::stats::{self, NodeStats};
use picas_schema::tournament::request::{TournamentAnswer, TournamentRequest};

use crate::accounts::{self, Accounts};
use crate::activity::{self, ActivityCache};
use crate::api::{Authenticator, Router};
use crate::commands::Commands;
use crate::daily::{self, DailyCodes};
use crate::database::Database;
use crate::friends::{self, Friends};
use crate::matches::{self, Matches};
use crate::matchmaking::{self, Matchmaking};
use crate::moderation::{self, Moderation};
use crate::results::{self, Recorder};
use crate::store_memory::StoreMemory;
use crate::tournaments::{self, Tournaments};
use crate::{Settings, metrics, site};

/// The running lobby service.
#[derive(Clone)]
pub struct Lobby(Rc<Features>);

struct Features {
    node: Node,
    settings: Settings,
    database: Rc<Database>,
    activity: Rc<ActivityCache>,
    recorder: Rc<Recorder>,
    matches: Rc<Matches>,
    matchmaking: Rc<Matchmaking>,
    tournaments: Rc<Tournaments>,
    accounts: Rc<Accounts>,
    moderation: Rc<Moderation>,
    daily: Rc<DailyCodes>,
    friends: Rc<Friends>,
    commands: Rc<Commands>,
}

impl Lobby {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        limit::declare(&["body_bytes", "matches_per_node", "results_waiting", "store_memory"]);
        let database = Rc::new(Database::new(settings.records.clone(), settings.ladder));
        let activity = Rc::new(ActivityCache::new(node.clone()));
        let memory = Rc::new(StoreMemory::default());
        let recorder = Rc::new(Recorder::new(node.clone(), database.clone(), memory.clone()));
        let review_limit = Rc::new(Limiter::new(matches::REVIEW_RATE));
        let matches = Rc::new(Matches::new(node.clone(), database.clone(), review_limit.clone()));
        let matchmaking =
            Rc::new(Matchmaking::new(&node, &settings, &database, &activity, &recorder, &memory));
        let tournaments =
            Rc::new(Tournaments::new(&node, &settings, &database, &matchmaking.starter));
        let accounts = Rc::new(Accounts::new(&node, &settings, &database, review_limit));
        let commands = Rc::new(Commands::new(
            node.clone(),
            matchmaking.clone(),
            matches.clone(),
            tournaments.clone(),
        ));
        let lobby = Self(Rc::new(Features {
            moderation: Rc::new(Moderation::new(&node, &settings, &database)),
            daily: Rc::new(DailyCodes::new(&node, &database, &matches)),
            friends: Rc::new(Friends::new(&node, &database)),
            node,
            settings,
            database,
            activity,
            recorder,
            matches,
            matchmaking,
            tournaments,
            accounts,
            commands,
        }));

        let (features, receiver) = (&lobby.0, lobby.clone());
        features.node.start(move |signal| receiver.handle(signal));
        features.node.spawn(memory.clone().watch(features.node.clone()));
        features.matchmaking.start();
        features.tournaments.start();
        let publisher = features.clone();
        features.node.spawn(stats::keep_publishing(features.node.clone(), move || NodeStats {
            queues: publisher.matchmaking.queues(),
            tournaments: publisher.tournaments.owner.listed(),
            ..NodeStats::default()
        }));
        if let Some(records) = &features.settings.records {
            features.accounts.start(records);
            features.moderation.start(records);
            if let Some(webhook) = features.settings.webhook.clone() {
                features.node.spawn(results::webhooks::run(
                    features.node.clone(),
                    records.clone(),
                    webhook,
                ));
            }
            features.node.spawn(results::eviction::run(
                features.node.clone(),
                records.clone(),
                memory,
            ));
            features.node.spawn(features.recorder.clone().run(records.clone()));
            if let Some(age) = features.settings.prune_logs_after {
                features.node.spawn(results::pruning::run(
                    features.node.clone(),
                    records.clone(),
                    age,
                ));
            }
        }
        lobby
    }

    /// Adds the routes of the API and of the web client.
    pub fn routes(&self, config: &mut ServiceConfig) {
        let features = &self.0;
        let mut router = Router::new(config);
        let mut api = router.api(Authenticator::new(
            features.node.clone(),
            &features.settings,
            features.database.clone(),
        ));
        activity::routes(api.with(&features.activity));
        results::routes(api.with(&features.database));
        matches::routes(api.with(&features.matches));
        matchmaking::routes(api.with(&features.matchmaking));
        tournaments::routes(api.with(&features.tournaments));
        accounts::routes(api.with(&features.accounts));
        moderation::routes(api.with(&features.moderation));
        daily::routes(api.with(&features.daily));
        friends::routes(api.with(&features.friends));
        api.finish(&features.settings.base_path);
        site::routes(&mut router, &features.node, &features.settings);
        router.finish(&features.settings.access.allowed_origins);
    }

    /// Does what the operator's `POST /tournaments` does, for a simulation that has no HTTP.
    pub async fn create_tournament(&self, plan: &Plan) -> Option<Tournament> {
        self.0.tournaments.create(plan, None, None).await.ok()
    }

    /// Asks a tournament's owner, as the other routes for tournaments do.
    pub async fn ask_tournament(
        &self,
        id: TournamentId,
        request: TournamentRequest,
    ) -> Option<TournamentAnswer> {
        self.0.tournaments.reader.ask(id, request).await.ok()
    }

    /// Stops taking commands, finishes those in progress, and leaves the cluster.
    pub async fn drain(&self) {
        self.0.node.drain().await;
        while self.0.commands.is_busy()
            || self.0.matches.queries.pending.is_busy()
            || self.0.tournaments.is_busy()
        {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        self.0.node.leave().await;
    }

    fn handle(&self, signal: Signal<ToLobby>) {
        let owner = &self.0.tournaments.owner;
        let (from, age, message) = match signal {
            Signal::Message { from, age, message } => (from, age, message),
            Signal::Recovered { .. } | Signal::StoreInDoubt => return owner.recheck(),
            _ => return,
        };
        match message {
            ToLobby::QueryAnswer { request, result } => {
                self.0.matches.queries.pending.answer(request, result)
            }
            ToLobby::TournamentRequest { request, id, body } => {
                owner.deliver(id, from, age, request, body)
            }
            ToLobby::TournamentAnswer { request, answer } => owner.pass_on_answer(request, answer),
            ToLobby::WakeTournament { id } => owner.wake(id),
            ToLobby::Settled => self.0.recorder.wake(),
            ToLobby::LobbyCommand { request, player, lobby_command } => {
                self.0.commands.receive(from, age, request, player, lobby_command);
            }
        }
    }
}
