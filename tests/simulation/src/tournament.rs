//! A tournament in a simulation. The operator hosts it, through whichever lobby is up.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Role, placement};
use picas_history::{TournamentHistory, TournamentReport};
use picas_lobby::Lobby;
use picas_protocol::tournament::{Kind, OwnEntry, Phase, Plan, Tournament};
use picas_protocol::{PlayerId, TournamentId};
use picas_schema::tournament::request::{
    HostAction, TournamentAnswer, TournamentQuery, TournamentRequest,
};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::{sleep, timeout};

use crate::process::Service;
use crate::{Process, World, faults, player};

/// This is more rows than any simulated tournament has.
const ALL: u32 = 10_000;

/// A random tournament must end within this time.
const END_TIMEOUT: Duration = Duration::from_secs(400);

pub struct SimulatedTournament {
    world: Rc<World>,
    pub id: TournamentId,
    history: RefCell<TournamentHistory>,
}

/// Has one lobby after another do the work, until one succeeds.
async fn through_lobby<T: 'static>(
    world: &World,
    work: impl AsyncFn(Lobby) -> Option<T> + Clone + 'static,
) -> T {
    loop {
        let lobbies = world.alive(Role::Lobby).into_iter().filter(|lobby| lobby.is_healthy());
        if let Some(process) = world.pick(lobbies)
            && let Some(Service::Lobby(lobby)) = process.service()
        {
            let ((sender, answer), work) = (oneshot::channel(), work.clone());
            process.spawn(Box::pin(async move { _ = sender.send(work(lobby).await) }));
            if let Ok(Ok(Some(answer))) = timeout(Duration::from_secs(5), answer).await {
                return answer;
            }
        }
        sleep(Duration::from_millis(100)).await;
    }
}

impl SimulatedTournament {
    /// `size` is an arena's length in seconds, or the rounds of a Swiss.
    pub fn plan(kind: Kind, size: i64) -> Plan {
        let is_swiss = kind == Kind::Swiss;
        Plan {
            name: "Simulated".into(),
            kind,
            terms: player::TERMS,
            rounds: is_swiss.then_some(size),
            legs: is_swiss.then_some(1),
            pause_ms: is_swiss.then_some(1_000),
            duration_ms: (!is_swiss).then_some(size * 1000),
            private: true,
            starts_in_ms: None,
        }
    }

    pub async fn create(world: &Rc<World>, plan: Plan) -> Self {
        let create = async move |lobby: Lobby| lobby.create_tournament(&plan).await;
        let id = through_lobby(world, create).await.id;
        Self { world: world.clone(), id, history: RefCell::default() }
    }

    /// The lobby that owns it while all are healthy.
    pub fn owner(&self) -> Option<Rc<Process>> {
        let lobbies = self.world.alive(Role::Lobby);
        let ids = lobbies.iter().filter_map(|lobby| lobby.id.get());
        let owner = placement::choose(placement::hash(self.id.as_str()), ids);
        lobbies.into_iter().find(|lobby| lobby.id.get() == owner)
    }

    async fn ask(&self, request: TournamentRequest) -> TournamentAnswer {
        let id = self.id;
        through_lobby(&self.world, async move |lobby| {
            lobby.ask_tournament(id, request.clone()).await
        })
        .await
    }

    pub async fn start(&self) {
        self.ask(TournamentRequest::Manage { by: None, action: HostAction::Start }).await;
    }

    pub async fn summary(&self) -> Tournament {
        match self.ask(TournamentRequest::Read(TournamentQuery::Overview)).await {
            TournamentAnswer::Overview(overview) => {
                self.history.borrow_mut().saw_standings(&overview.standings);
                overview.tournament
            }
            other => panic!("{other:?}"),
        }
    }

    pub async fn entry_of(&self, player: PlayerId) -> OwnEntry {
        match self.ask(TournamentRequest::ReadOwnEntry(player)).await {
            TournamentAnswer::OwnEntry(entry) => entry,
            other => panic!("{other:?}"),
        }
    }

    /// Watches it until it is over, and has the checker judge it.
    pub async fn finish(&self) -> TournamentReport {
        let tournament = loop {
            match self.summary().await {
                ended if ended.phase == Phase::Ended => break ended,
                _ => sleep(Duration::from_millis(700)).await,
            }
        };
        let read = |query| self.ask(TournamentRequest::Read(query));
        let (TournamentAnswer::Standings(standings), TournamentAnswer::Matches(matches)) = (
            read(TournamentQuery::Standings { page: 1, size: ALL }).await,
            read(TournamentQuery::Matches { page: 1, size: ALL }).await,
        ) else {
            panic!("an answer of the wrong kind");
        };
        let report = TournamentReport {
            tournament,
            standings: standings.standings,
            pairings: matches.matches,
        };
        let mut history = self.history.borrow_mut();
        self.world
            .recorder
            .borrow()
            .views_of(self.id)
            .iter()
            .for_each(|view| history.saw_match(view));
        for finding in history.check(&report) {
            self.world.add_violation(format!("{}: {}", finding.violation.name(), finding.detail));
        }
        report
    }
}

/// Plays a random tournament through random faults, and through faults of its owner. Returns its
/// players, who may still be in other matches.
pub(crate) async fn play_at_random(world: &Rc<World>) -> Vec<JoinHandle<()>> {
    let mut plan = match world.one_in(2) {
        true => SimulatedTournament::plan(Kind::Arena, world.draw(10..16) as i64),
        false => SimulatedTournament::plan(Kind::Swiss, world.draw(2..4) as i64),
    };
    plan.legs = plan.legs.map(|_| world.draw(1..3) as i64);
    plan.starts_in_ms = Some(world.draw(1500..4000) as i64);
    let tournament = Rc::new(SimulatedTournament::create(world, plan).await);
    let players = (0..world.draw(3..8)).map(|_| player::entrant(world, tournament.id)).collect();
    let faults = [
        spawn_local(faults::inject_at_random(world.clone())),
        spawn_local(faults::inject_into(world.clone(), {
            let (world, tournament) = (world.clone(), tournament.clone());
            move || tournament.owner().filter(|_| world.one_in(2))
        })),
    ];
    // The promises need a store that keeps its data.
    let is_lost = async {
        while !world.recorder.borrow().was_emptied {
            sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        biased;
        () = is_lost => {}
        report = timeout(END_TIMEOUT, tournament.finish()) => match report {
            Ok(report) => {
                let mut recorder = world.recorder.borrow_mut();
                recorder.count("tournament");
                for pairing in report.pairings {
                    recorder.count(if pairing.unplayed { "unplayed" } else { "pairing" });
                }
            }
            Err(_) => world.add_violation("the tournament did not come to an end".into()),
        },
    }
    world.is_winding_down.set(true);
    for faults in faults {
        let _ = faults.await;
    }
    players
}
