//! What faults cost a tournament and its players.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::tournament::{Absence, Kind, Plan, Status};
use picas_protocol::{Command, Reason};
use picas_simulation::{Client, Fault, Options, SimulatedTournament, State, World, script};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout};

use crate::duel::{FOR_EVER, GRACE, ms};

fn check(seeds: u64, scenario: impl AsyncFn(Rc<World>, u64)) {
    for seed in 0..seeds {
        let trace = std::env::var("SEED").is_ok_and(|wanted| wanted == seed.to_string());
        let options = Options { nodes: Some(3), grace: GRACE, trace, ..Options::default() };
        let summary = script(seed, options, async |world| {
            sleep(ms(1000)).await;
            timeout(Duration::from_secs(300), scenario(world, seed))
                .await
                .expect("the scenario to end");
        });
        assert_eq!(summary.violations, [""; 0], "SEED={seed}");
    }
}

/// Each player has a presence node of their own, as far as there are enough.
async fn with_players(
    world: &Rc<World>,
    plan: Plan,
    count: usize,
) -> (SimulatedTournament, Vec<Client>) {
    let (tournament, mut players) = (SimulatedTournament::create(world, plan).await, Vec::new());
    for node in world.alive(Role::Presence).iter().cycle().take(count) {
        let player = Client::start(world, Some(node));
        player.call(Command::Join { tournament: tournament.id.to_string() }).await.unwrap();
        players.push(player);
    }
    (tournament, players)
}

/// Has seat 0 resign each match as soon as it is shown.
fn resign_every_match(player: Client) {
    spawn_local(async move {
        let mut last = None;
        loop {
            let next = |state: &State| {
                let view = state.live()?;
                (view.you == Some(0) && last != Some(view.id)).then_some(view.id)
            };
            let id = player.until(next).await;
            let _ = player.call(Command::Resign { r#match: id.to_string() }).await;
            last = Some(id);
        }
    });
}

/// Lichess had to stop its arena of 21 December 2021, and resumed it by hand three weeks later. Each case
/// has the least and the most time that the arena must get back from a fault of 10 s.
#[test]
fn an_arena_goes_on_by_itself_and_gets_back_the_time_in_which_it_could_not_pair() {
    for (fault, role, least, most) in [
        (Fault::Kill, Role::Lobby, 1_200, 3_300),
        (Fault::Pause, Role::Lobby, 1_200, 4_500),
        (Fault::CutOff, Role::Lobby, 1_200, 4_500),
        (Fault::Replace, Role::Lobby, 0, 2_500),
        (Fault::StoreOutage, Role::Lobby, 9_500, 11_500),
        (Fault::KillRole, Role::Lobby, 9_500, 13_000),
        (Fault::KillRole, Role::Presence, 9_500, 12_000),
        (Fault::KillRole, Role::Match, 9_000, 12_000),
        (Fault::KillAll, Role::Lobby, 9_500, 17_000),
        (Fault::Kill, Role::Presence, 0, 300),
    ] {
        check(3, async |world, seed| {
            let (arena, players) =
                with_players(&world, SimulatedTournament::plan(Kind::Arena, 30), 4).await;
            players.iter().cloned().for_each(resign_every_match);
            arena.start().await;
            sleep(ms(3000 + 330 * seed)).await;
            let (before, began) = (arena.summary().await.countdown_ms.unwrap(), Instant::now());
            let victim = if role == Role::Lobby {
                arena.owner().unwrap()
            } else {
                world.alive(role).remove(0)
            };
            world.inject(fault, &victim, ms(10_000)).await;
            sleep(ms(4000)).await;
            let after = arena.summary().await.countdown_ms.unwrap();
            let given_back = began.elapsed().as_millis() as i64 - (before as i64 - after as i64);
            assert!(
                (least - 20..=most).contains(&given_back),
                "{fault:?} of {role:?}: {given_back} ms"
            );
            let report = arena.finish().await;
            assert!(report.standings.iter().all(|row| row.active && row.played >= 8), "{fault:?}");
        });
    }
}

/// lichess-org/lila#12147. The owner is hit at every few milliseconds from the start to the first matches.
#[test]
fn a_round_is_paired_and_started_once_whenever_its_owner_is_hit() {
    for fault in [Fault::Kill, Fault::Pause, Fault::LateCalls(ms(3000))] {
        check(20, async |world, seed| {
            let (swiss, players) =
                with_players(&world, SimulatedTournament::plan(Kind::Swiss, 2), 6).await;
            players.iter().cloned().for_each(resign_every_match);
            let owner = swiss.owner().unwrap();
            let hit = async {
                sleep(ms(3 * seed)).await;
                world.inject(fault, &owner, ms(5000)).await;
            };
            tokio::join!(biased; swiss.start(), hit);
            sleep(ms(4000)).await;
            let report = swiss.finish().await;
            assert_eq!(report.pairings.iter().filter(|pairing| !pairing.unplayed).count(), 6);
        });
    }
}

#[test]
fn a_player_whom_we_dropped_is_not_left_out_when_an_idle_rivals_clock_ends_the_match() {
    check(3, async |world, _| {
        let (swiss, players) =
            with_players(&world, SimulatedTournament::plan(Kind::Swiss, 1), 2).await;
        let (node, killer) = (world.alive(Role::Presence).remove(0), world.clone());
        players[0].pause_after_loss(FOR_EVER);
        spawn_local(async move { killer.inject(Fault::Kill, &node, FOR_EVER).await });
        swiss.start().await;
        assert_eq!(swiss.finish().await.pairings[0].result.unwrap().reason, Reason::Void);
        assert_eq!(swiss.entry_of(players[0].id).await.status, Status::Active);
        assert_eq!(swiss.entry_of(players[1].id).await.reason, Some(Absence::NoSecret));
    });
}

#[test]
fn no_clock_runs_before_its_player_can_see_the_match() {
    check(3, async |world, _| {
        let (swiss, players) =
            with_players(&world, SimulatedTournament::plan(Kind::Swiss, 1), 2).await;
        players[0].leave(ms(5000));
        sleep(ms(200)).await;
        swiss.start().await;
        players[0].await_view().await;
        let view = players[0].state().view.unwrap();
        let [own, rivals] = [view.you.unwrap(), 1 - view.you.unwrap()]
            .map(|seat| view.clocks_ms[usize::from(seat)]);
        assert!(own == 8_000 && rivals < 3_500, "{own} and {rivals}");
        swiss.finish().await;
    });
}
