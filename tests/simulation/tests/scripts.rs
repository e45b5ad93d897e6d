//! Scenarios that are spelled out, since a seed means something else after any change to the code.
//! The checker judges each of them too.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::{Command, Digits, Format, Level, MatchId, Reason, Terms, View};
use picas_rules::BySeat;
use picas_schema::message::ToPresence;
use picas_simulation::{Client, Fault, Options, Process, World, script};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout};

const GRACE: Duration = Duration::from_secs(10);
const FOR_EVER: Duration = Duration::from_secs(3600);

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// A match in play. Each player has a presence node of their own, and a third has no socket.
struct Duel {
    world: Rc<World>,
    id: MatchId,
    /// On turn.
    mover: Client,
    rival: Client,
    mover_node: Rc<Process>,
    rival_node: Rc<Process>,
    spare_node: Rc<Process>,
}

/// Plays the scenario under several seeds, which vary the delays and the phases of the beats.
fn check(clock: Duration, scenario: impl AsyncFn(Duel)) {
    for seed in 0..4 {
        let trace = std::env::var("SEED").is_ok_and(|wanted| wanted == seed.to_string());
        let options = Options { nodes: Some(3), grace: GRACE, trace, ..Options::default() };
        let report = script(seed, options, async |world| {
            let played = async { scenario(Duel::start(world, clock, ms(53 * seed)).await).await };
            timeout(Duration::from_secs(300), played).await.expect("the scenario to end");
        });
        assert_eq!(report.violations, [""; 0], "SEED={seed}");
    }
}

impl Duel {
    async fn start(world: Rc<World>, clock: Duration, after: Duration) -> Self {
        sleep(ms(1000) + after).await;
        let mut nodes = world.alive(Role::Presence);
        let mut players = [0, 1].map(|node| Client::start(&world, Some(&nodes[node])));
        let terms = Terms {
            length: 4,
            repeats: true,
            format: Format::Totals,
            clock_ms: clock.as_millis() as i64,
            rated: false,
        };
        let offer =
            players[0].call(Command::Offer { terms, private: true }).await.unwrap().offer.unwrap();
        let id = players[1]
            .call(Command::Accept { offer: offer.to_string() })
            .await
            .unwrap()
            .r#match
            .unwrap();
        for (player, secret) in players.iter().zip(["0042", "1337"]) {
            player.until(|state| state.live().map(drop)).await;
            player
                .call(Command::Ready { r#match: id.to_string(), secret: Digits(secret.into()) })
                .await
                .unwrap();
        }
        if !players[0]
            .until(|state| state.live().and_then(|view| Some(Some(view.turn?) == view.you)))
            .await
        {
            players.reverse();
            nodes.swap(0, 1);
        }
        let ([mover, rival], [mover_node, rival_node, spare_node]) =
            (players, [0, 1, 2].map(|it| nodes[it].clone()));
        Self { world, id, mover, rival, mover_node, rival_node, spare_node }
    }

    fn owner(&self) -> Rc<Process> {
        self.world.owner(self.id)
    }

    /// Starts a fault, and does not wait for it.
    fn inject(&self, fault: Fault, victim: &Rc<Process>, lasting: Duration) {
        let (world, victim) = (self.world.clone(), victim.clone());
        spawn_local(async move { world.inject(fault, &victim, lasting).await });
    }

    /// Waits for the player's turn, thinks, and guesses. Returns what that cost them.
    async fn guess(&self, player: &Client, thought: Duration) -> Duration {
        let on_turn = |view: &&View| view.turn == view.you;
        let view = player.until(|state| state.live().filter(on_turn).cloned()).await;
        let seat = usize::from(view.you.unwrap());
        sleep(thought).await;
        let index = view.seats[seat].row_count;
        player
            .call(Command::Guess {
                r#match: self.id.to_string(),
                index,
                digits: Digits("9999".into()),
            })
            .await
            .unwrap();
        let after = player
            .until(|state| state.view.clone().filter(|view| view.seats[seat].row_count > index))
            .await;
        ms(view.clocks_ms[seat].saturating_sub(after.clocks_ms[seat]))
    }

    async fn resign(&self) {
        self.mover.call(Command::Resign { r#match: self.id.to_string() }).await.unwrap();
    }

    /// The mover starts a match against a bot, and must be shown it within this time.
    async fn practise(&self, within: Duration) {
        let terms = self.mover.state().view.unwrap().terms;
        self.mover.call(Command::Practice { terms, level: Level::Easy }).await.unwrap();
        let shown = self.mover.until(|state| state.live().map(drop));
        timeout(within, shown).await.expect("a view of the new match");
    }

    /// Waits until the player is told of their win, which must come `due` after `since`.
    async fn wins(
        &self,
        winner: &Client,
        reason: Reason,
        since: Instant,
        due: Duration,
        within: Duration,
    ) {
        let view =
            winner.until(|state| state.view.clone().filter(|view| view.result.is_some())).await;
        assert_eq!(
            view.result.map(|result| (result.winner, result.reason)),
            Some((view.you, reason))
        );
        assert!(
            since.elapsed().abs_diff(due) <= within,
            "it came after {:?}, not {due:?}",
            since.elapsed()
        );
    }
}

#[track_caller]
fn assert_near(actual: Duration, expected: Duration) {
    assert!(actual.abs_diff(expected) <= ms(500), "{actual:?} is not near {expected:?}");
}

const SICKNESSES: [Fault; 2] =
    [Fault::Stall(Duration::from_secs(1)), Fault::Lag(Duration::from_millis(1500))];

#[test]
fn a_sick_node_that_holds_neither_player_holds_up_no_forfeit_time_out_or_resignation() {
    for fault in SICKNESSES {
        check(ms(60_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            sleep(ms(4000)).await;
            duel.rival.leave(FOR_EVER);
            duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
        });
        check(ms(14_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            duel.wins(&duel.rival, Reason::Timeout, Instant::now(), ms(14_000), ms(100)).await;
        });
        check(ms(60_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            duel.rival.leave(FOR_EVER);
            sleep(ms(8000)).await;
            let sent = Instant::now();
            duel.resign().await;
            assert!(sent.elapsed() < ms(20));
        });
    }
}

#[test]
fn a_node_that_stays_sick_hands_over_its_work_and_takes_it_back_once_it_is_well() {
    for fault in [Fault::Stall(ms(1000)), Fault::Lag(ms(800))] {
        check(ms(120_000), async |duel| {
            let (owner, node) = (duel.owner(), duel.mover_node.clone());
            duel.inject(fault, &owner, ms(20_000));
            duel.inject(fault, &node, ms(20_000));
            sleep(ms(15_000)).await;
            assert!(!owner.is_ready() && !node.is_ready());
            let sent = Instant::now();
            duel.guess(&duel.mover, Duration::ZERO).await;
            assert!(sent.elapsed() < ms(20) && !Rc::ptr_eq(&duel.owner(), &owner));
            sleep(ms(22_000)).await;
            assert!(owner.is_ready() && node.is_ready() && Rc::ptr_eq(&duel.owner(), &owner));
        });
    }
}

#[test]
fn a_store_that_is_slow_for_all_makes_nobody_unready_and_stops_no_deadline() {
    check(ms(60_000), async |duel| {
        let all = Role::ALL.map(|role| duel.world.alive(role)).concat();
        all.iter().for_each(|process| duel.inject(Fault::Lag(ms(350)), process, ms(40_000)));
        sleep(ms(27_000)).await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(4000)).await;
        assert!(all.iter().all(|process| process.is_ready()));
    });
}

#[test]
fn no_later_fault_renews_the_wait_for_a_dropped_player() {
    // After an outage, a call that was lost in it may take another second to fail.
    let outages = (Fault::StoreOutage, ms(3 * 1700), ms(3 * 500 + 500));
    for (fault, added, within) in [outages, (Fault::Pause, Duration::ZERO, ms(500))] {
        check(ms(120_000), async |duel| {
            duel.rival.pause_after_loss(FOR_EVER);
            duel.inject(Fault::Kill, &duel.rival_node, ms(1000));
            let killed = Instant::now();
            for _ in 0..3 {
                sleep(ms(20_000)).await;
                duel.world.inject(fault, &duel.spare_node, ms(1200)).await;
            }
            duel.wins(&duel.mover, Reason::Forfeit, killed, ms(60_000) + GRACE + added, within)
                .await;
        });
    }
}

#[test]
fn after_a_crash_of_everything_the_mover_has_the_time_that_they_had() {
    check(ms(120_000), async |duel| {
        sleep(ms(53_000)).await;
        let crashed = Instant::now();
        duel.inject(Fault::KillAll, &duel.owner(), ms(300));
        duel.mover.until(|state| (!state.is_shown).then_some(())).await;
        let view = duel.mover.until(|state| state.view.clone().filter(|_| state.is_shown)).await;
        let left = ms(view.clocks_ms[usize::from(view.you.unwrap())]);
        assert!((ms(66_980)..ms(67_500)).contains(&left), "{left:?} after {:?}", crashed.elapsed());
        // They had no socket when most of it was given, so it is their view that tells them.
        let told = ms(view.seats[usize::from(view.you.unwrap())].credited_ms.values().sum());
        assert!(told.abs_diff(crashed.elapsed() + left - ms(67_000)) < ms(150), "{told:?}");
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn a_store_that_is_down_is_called_an_outage() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(4000));
        assert_near(duel.guess(&duel.mover, ms(1000)).await, ms(1000));
        sleep(ms(100)).await;
        for player in [&duel.mover, &duel.rival] {
            let credits = player.state().credits;
            assert!(credits.iter().all(|(.., cause)| cause == "outage"), "{credits:?}");
        }
        assert!([&duel.mover, &duel.rival].iter().any(|player| !player.state().credits.is_empty()));
    });
}

#[test]
fn an_owner_that_is_frozen_is_called_a_stall() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.owner(), ms(1000));
        duel.guess(&duel.mover, ms(100)).await;
        let causes: Vec<_> =
            duel.mover.state().credits.into_iter().map(|(.., cause)| cause).collect();
        assert_eq!(causes, ["stall"]);
    });
}

#[test]
fn a_slow_node_that_holds_only_a_spectator_holds_up_no_handover() {
    check(ms(60_000), async |duel| {
        let spectator = Client::start(&duel.world, Some(&duel.spare_node));
        spectator.call(Command::Watch { r#match: duel.id.to_string() }).await.unwrap();
        duel.inject(Fault::Lag(ms(900)), &duel.spare_node, ms(4000));
        sleep(ms(2000)).await;
        duel.inject(Fault::Restart, &duel.owner(), FOR_EVER);
        for player in [&duel.mover, &duel.rival].repeat(8) {
            let began = Instant::now();
            duel.guess(player, ms(100)).await;
            assert!(began.elapsed() < ms(300), "{:?}", began.elapsed());
        }
    });
}

#[test]
fn a_move_that_is_slow_to_be_stored_costs_the_rival_nothing() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::SlowReplicas(ms(670)), &duel.owner(), ms(5000));
        duel.guess(&duel.mover, ms(100)).await;
        assert!(duel.guess(&duel.rival, ms(370)).await.abs_diff(ms(370)) < ms(20));
    });
}

#[test]
fn a_turn_that_came_late_is_not_charged_even_if_the_node_then_dies() {
    for died_after in [100, 2000] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(500));
            duel.guess(&duel.mover, ms(100)).await;
            let death = async {
                sleep(ms(died_after)).await;
                duel.inject(Fault::Kill, &duel.rival_node, ms(1000));
            };
            let (cost, ()) = tokio::join!(biased; duel.guess(&duel.rival, ms(died_after)), death);
            assert_near(cost, ms(died_after));
        });
    }
}

#[test]
fn a_presence_node_and_then_the_owner_die_before_either_is_noticed() {
    check(ms(60_000), async |duel| {
        duel.mover.pause_after_loss(ms(6000));
        let deaths = async {
            sleep(ms(2000)).await;
            duel.inject(Fault::Kill, &duel.mover_node, ms(1000));
            sleep(ms(1300)).await;
            duel.inject(Fault::Kill, &duel.owner(), ms(1000));
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(2100)), deaths);
        assert_near(cost, ms(2000));
    });
}

#[test]
fn an_owner_that_could_not_hear_a_move_hands_over_and_the_players_node_dies() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::LoseSubscription, &duel.owner(), ms(5000));
        let stop = async {
            sleep(ms(1900)).await;
            duel.inject(Fault::StopAll, &duel.owner(), ms(1000));
            duel.inject(Fault::Kill, &duel.mover_node, ms(1000));
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(300)), stop);
        assert_near(cost, ms(300));
    });
}

#[test]
fn a_turn_whose_event_was_lost_starts_in_full_from_a_slow_view() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(800)), &duel.owner(), ms(5000));
        sleep(ms(2500)).await;
        duel.inject(Fault::LoseSubscription, &duel.rival_node, ms(1700));
        duel.guess(&duel.mover, Duration::ZERO).await;
        duel.guess(&duel.rival, ms(400)).await;
        let view = duel.rival.state().view.unwrap();
        assert_near(ms(60_000 - view.clocks_ms[usize::from(view.you.unwrap())]), ms(400));
    });
}

#[test]
fn a_node_that_dies_just_after_a_takeover_gives_back_only_what_followed() {
    check(ms(60_000), async |duel| {
        let deaths = async {
            sleep(ms(5000)).await;
            let owner = duel.owner();
            duel.inject(Fault::Kill, &owner, FOR_EVER);
            while Rc::ptr_eq(&duel.owner(), &owner) {
                sleep(ms(10)).await;
            }
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(6800)), deaths);
        assert_near(cost, ms(6600));
    });
}

#[test]
fn both_presence_nodes_die_while_entries_are_slow_to_be_stored() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::SlowReplicas(ms(700)), &duel.owner(), ms(6000));
        duel.mover.pause_after_loss(ms(5000));
        let deaths = async {
            sleep(ms(1000)).await;
            duel.inject(Fault::Kill, &duel.rival_node, FOR_EVER);
            sleep(ms(250)).await;
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(1300)), deaths);
        assert_near(cost, ms(1250));
    });
}

#[test]
fn everything_crashes_while_a_turn_is_on_its_way_to_its_player() {
    for crash_after in [800, 1000] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(500));
            let crash = async {
                sleep(ms(crash_after)).await;
                duel.inject(Fault::KillAll, &duel.owner(), ms(2000));
            };
            tokio::join!(biased; duel.guess(&duel.mover, Duration::ZERO), crash);
            duel.guess(&duel.rival, Duration::ZERO).await;
            let view = duel.rival.state().view.unwrap();
            assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
        });
    }
}

#[test]
fn a_node_that_wakes_does_not_bring_back_a_player_who_has_since_left() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.rival_node, ms(8000));
        sleep(ms(5000)).await;
        duel.rival.until(|state| state.is_shown.then_some(())).await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
    });
}

#[test]
fn an_owner_that_wakes_does_not_act_on_a_report_from_before_its_pause() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.owner(), ms(4000));
        duel.rival.prefer(&duel.spare_node);
        duel.rival.leave(Duration::ZERO);
        sleep(ms(3000)).await;
        duel.rival.until(|state| state.is_shown.then_some(())).await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(500)).await;
    });
}

#[test]
fn coming_back_through_a_node_that_was_once_slow_earns_nothing() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.spare_node, ms(1400));
        duel.inject(Fault::Replace, &duel.owner(), Duration::ZERO);
        sleep(ms(6000)).await;
        duel.mover.prefer(&duel.spare_node);
        duel.mover.leave(ms(2000));
        sleep(ms(3000)).await;
        assert_eq!(
            duel.mover.state().view.unwrap().seats.map(|seat| seat.credited_ms.len()),
            [0, 0]
        );
    });
}

#[test]
fn changing_nodes_and_flapping_earn_nothing() {
    check(ms(8000), async |duel| {
        let cheat = async {
            loop {
                duel.mover.change_node();
                sleep(ms(150)).await;
                duel.mover.leave(Duration::ZERO);
                duel.mover.until(|state| (!state.is_shown).then_some(())).await;
                duel.mover.until(|state| state.is_shown.then_some(())).await;
            }
        };
        tokio::select! {
            biased;
            () = duel.wins(&duel.rival, Reason::Timeout, Instant::now(), ms(8000), ms(100)) => {}
            () = cheat => {}
        }
        assert_eq!(duel.rival.state().credits, []);
    });
}

#[test]
fn in_a_cluster_that_is_well_an_absent_player_is_given_nothing() {
    check(ms(60_000), async |duel| {
        sleep(ms(20_000)).await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
        assert_eq!(duel.rival.state().credits, []);
    });
}

#[test]
fn a_node_that_dies_just_after_it_wakes_has_not_vouched_for_a_turn_that_came_meanwhile() {
    for died_after in [10, 60, 110] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::Pause, &duel.rival_node, ms(950));
            duel.guess(&duel.mover, Duration::ZERO).await;
            let death = async {
                sleep(ms(950 + died_after)).await;
                duel.inject(Fault::Kill, &duel.rival_node, FOR_EVER);
            };
            let (cost, ()) = tokio::join!(biased; duel.guess(&duel.rival, ms(200)), death);
            assert!(cost < ms(200), "{cost:?}");
        });
    }
}

#[test]
fn an_owner_that_lags_does_not_forfeit_a_player_who_has_no_node_to_come_back_to() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(600)), &duel.owner(), ms(6000));
        duel.rival.leave(ms(9000));
        sleep(ms(3000)).await;
        duel.inject(Fault::Lag(ms(600)), &duel.owner(), ms(8000));
        sleep(ms(5000)).await;
        duel.world.inject(Fault::KillRole, &duel.spare_node, ms(6000)).await;
        sleep(ms(1000)).await;
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn everything_crashes_as_a_turn_that_was_slow_to_store_reaches_a_node_that_lags() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(950)), &duel.rival_node, ms(4000));
        sleep(ms(2000)).await;
        duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(100));
        duel.guess(&duel.mover, Duration::ZERO).await;
        sleep(ms(940)).await;
        duel.inject(Fault::KillAll, &duel.owner(), ms(2000));
        duel.guess(&duel.rival, Duration::ZERO).await;
        let view = duel.rival.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
    });
}

#[test]
fn a_move_from_a_node_that_is_let_go_costs_what_that_node_counted() {
    check(ms(60_000), async |duel| {
        duel.rival.prefer(&duel.mover_node);
        duel.rival.leave(Duration::ZERO);
        let faults = async {
            sleep(ms(1000)).await;
            duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(1000));
            sleep(ms(450)).await;
            duel.rival.prefer(&duel.spare_node);
            duel.rival.change_node();
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(1750)), faults);
        assert!(cost.abs_diff(ms(1750)) < ms(50), "{cost:?}");
    });
}

#[test]
fn a_match_that_waits_for_a_sick_owner_earns_the_players_of_other_matches_nothing() {
    check(ms(60_000), async |duel| {
        let nodes = duel.world.alive(Role::Match);
        let others = nodes.iter().filter(|node| !Rc::ptr_eq(node, &duel.owner()));
        others.for_each(|node| duel.inject(Fault::Lag(ms(950)), node, ms(3000)));
        let faults = async {
            sleep(ms(1500)).await;
            let terms = duel.mover.state().view.unwrap().terms;
            let players = [(); 6].map(|()| Client::start(&duel.world, Some(&duel.mover_node)));
            for player in players.clone() {
                let practice = Command::Practice { terms, level: Level::Easy };
                spawn_local(async move { player.call(practice).await });
            }
            sleep(ms(1400)).await;
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
            sleep(ms(5000)).await;
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(3000)), faults);
        assert_near(cost, ms(2900));
    });
}

#[test]
fn a_match_that_begins_while_a_node_is_wrongly_taken_for_dead_is_shown_to_its_player() {
    for after in (0..1500).step_by(100) {
        check(ms(60_000), async |duel| {
            duel.resign().await;
            duel.world.inject(Fault::CutOff, &duel.mover_node, ms(1900)).await;
            sleep(ms(after)).await;
            duel.practise(ms(1000)).await;
        });
    }
}

#[test]
fn a_removal_from_the_directory_that_arrives_late_does_not_hide_a_player_who_came_back() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        sleep(ms(110)).await;
        duel.inject(Fault::LateCalls(ms(1500)), &duel.mover_node, ms(5));
        duel.mover.leave(Duration::ZERO);
        sleep(ms(4000)).await;
        duel.practise(ms(100)).await;
    });
}

#[test]
fn a_late_question_from_an_old_owner_does_not_show_a_match_again_after_its_end() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        sleep(ms(100)).await;
        let before = duel.mover.state();
        let players = BySeat(before.view.unwrap().seats.map(|seat| seat.player.id));
        duel.owner().send(&duel.mover_node, &ToPresence::Probe { id: duel.id, token: 1, players });
        sleep(ms(1000)).await;
        assert_eq!(duel.mover.state().views, before.views);
    });
}

#[test]
fn a_drain_that_is_not_yet_in_the_store_is_waited_for_as_a_match_begins() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        let terms = duel.mover.state().view.unwrap().terms;
        let offered = duel.mover.call(Command::Offer { terms, private: true }).await.unwrap();
        duel.mover.pause_after_loss(ms(1200));
        duel.inject(Fault::LateCalls(ms(3000)), &duel.mover_node, ms(1400));
        duel.inject(Fault::Restart, &duel.mover_node, FOR_EVER);
        sleep(ms(1100)).await;
        let accept = Command::Accept { offer: offered.offer.unwrap().to_string() };
        duel.rival.call(accept).await.unwrap();
        let view = duel.mover.until(|state| state.live().cloned()).await;
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
    });
}

#[test]
fn the_wait_for_a_player_who_gave_up_a_stalled_node_includes_the_stall() {
    check(ms(120_000), async |duel| {
        sleep(ms(1000)).await;
        let began = Instant::now();
        duel.inject(Fault::Pause, &duel.mover_node, ms(1150));
        sleep(ms(100)).await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, began, ms(60_000) + GRACE, ms(300)).await;
    });
}

#[test]
fn a_player_who_waits_for_a_next_owner_that_never_takes_the_match_pays_nothing() {
    check(ms(60_000), async |duel| {
        duel.mover.leave(ms(500));
        sleep(ms(100)).await;
        let nodes = duel.world.alive(Role::Match);
        duel.inject(Fault::Kill, &duel.owner(), ms(6000));
        let others = nodes.iter().filter(|node| node.is_alive());
        others.for_each(|node| duel.inject(Fault::CutOff, node, ms(9000)));
        sleep(ms(200)).await;
        duel.mover.until(|state| state.is_shown.then_some(())).await;
        assert!(duel.guess(&duel.mover, Duration::ZERO).await < ms(20));
        let view = duel.mover.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_500, "{view:?}");
    });
}

#[test]
fn an_owner_that_lags_notices_a_short_time_without_presence_nodes() {
    for (lag, is_replaced) in [(300, false), (430, false), (900, true)] {
        check(ms(60_000), async |duel| {
            let owner = duel.owner();
            duel.inject(Fault::Lag(ms(lag)), &owner, ms(8000));
            sleep(ms(3000)).await;
            duel.mover.leave(ms(5000));
            sleep(ms(1500)).await;
            duel.inject(Fault::KillRole, &duel.spare_node, ms(2800));
            sleep(ms(1700)).await;
            if is_replaced {
                duel.inject(Fault::Replace, &owner, Duration::ZERO);
            }
            duel.mover.until(|state| state.is_shown.then_some(())).await;
            duel.guess(&duel.mover, Duration::ZERO).await;
        });
    }
}

#[test]
fn a_move_that_is_sent_again_through_the_players_other_node_costs_what_the_first_counted() {
    check(ms(60_000), async |duel| {
        duel.mover.prefer(&duel.spare_node);
        duel.mover.change_node();
        sleep(ms(30)).await;
        let faults = async {
            duel.inject(Fault::LoseSubscription, &duel.spare_node, ms(1300));
            duel.inject(Fault::StoreOutage, &duel.spare_node, ms(1100));
            sleep(ms(1100)).await;
            duel.mover.prefer(&duel.mover_node);
            duel.mover.change_node();
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(10)), faults);
        assert!(cost < ms(300), "{cost:?}");
    });
}

#[test]
fn a_node_that_wakes_to_its_first_word_of_a_match_does_not_inflate_the_credit_of_a_takeover() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.rival_node, ms(1300));
        duel.world.inject(Fault::Replace, &duel.owner(), Duration::ZERO).await;
        duel.inject(Fault::Restart, &duel.owner(), FOR_EVER);
        sleep(ms(1500)).await;
        duel.inject(Fault::Kill, &duel.owner(), FOR_EVER);
        duel.mover.leave(ms(500));
        sleep(ms(100)).await;
        duel.mover.until(|state| state.is_shown.then_some(())).await;
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn a_player_who_left_two_nodes_during_an_outage_is_given_it_back_by_the_next_owner() {
    check(ms(60_000), async |duel| {
        duel.mover.prefer(&duel.spare_node);
        duel.mover.change_node();
        sleep(ms(30)).await;
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(4000));
        sleep(ms(1100)).await;
        duel.mover.prefer(&duel.rival_node);
        duel.mover.leave(ms(2900));
        duel.inject(Fault::Kill, &duel.owner(), FOR_EVER);
        sleep(ms(100)).await;
        duel.mover.until(|state| state.is_shown.then_some(())).await;
        duel.guess(&duel.mover, Duration::ZERO).await;
        let view = duel.mover.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 58_500, "{view:?}");
    });
}

#[test]
fn a_node_that_died_while_its_word_waited_out_an_outage_earns_its_player_no_wait() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(900));
        duel.mover.prefer(&duel.spare_node);
        duel.mover.leave(Duration::ZERO);
        sleep(ms(20)).await;
        duel.mover.until(|state| state.is_welcomed.then_some(())).await;
        sleep(ms(10)).await;
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(3000));
        duel.mover.prefer(&duel.mover_node);
        duel.inject(Fault::Kill, &duel.spare_node, FOR_EVER);
        sleep(ms(100)).await;
        duel.mover.until(|state| state.is_shown.then_some(())).await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, Instant::now(), GRACE, ms(2000)).await;
    });
}

#[test]
fn the_wait_for_a_player_whose_node_is_silent_as_the_match_begins_runs_from_then() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        let terms = duel.mover.state().view.unwrap().terms;
        let offered = duel.mover.call(Command::Offer { terms, private: true }).await.unwrap();
        duel.mover.pause_after_loss(FOR_EVER);
        duel.inject(Fault::CutOff, &duel.mover_node, ms(12_000));
        let accept = Command::Accept { offer: offered.offer.unwrap().to_string() };
        duel.rival.call(accept).await.unwrap();
        let id = duel.rival.until(|state| state.live().map(|view| view.id)).await;
        let began = Instant::now();
        let ready = Command::Ready { r#match: id.to_string(), secret: Digits("0042".into()) };
        duel.rival.call(ready).await.unwrap();
        duel.wins(&duel.rival, Reason::Forfeit, began, ms(60_000) + GRACE, ms(100)).await;
    });
}

#[test]
fn a_node_that_lost_a_question_but_has_spoken_since_keeps_its_players() {
    for lost_for in (300..900).step_by(50) {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(lost_for));
            duel.mover.prefer(&duel.spare_node);
            duel.mover.leave(Duration::ZERO);
            sleep(ms(2000)).await;
            let credits = duel.rival.state().credits;
            assert!(credits.iter().all(|(_, credit_ms, _)| *credit_ms < 150), "{credits:?}");
        });
    }
}

#[test]
fn an_owner_that_wakes_from_a_short_stall_does_not_take_old_heartbeats_for_new() {
    for phase in (0..200).step_by(25) {
        check(ms(60_000), async |duel| {
            sleep(ms(phase)).await;
            duel.mover.leave(FOR_EVER);
            sleep(GRACE - ms(750)).await;
            duel.inject(Fault::Pause, &duel.owner(), ms(500));
            sleep(ms(200)).await;
            duel.world.inject(Fault::KillRole, &duel.spare_node, ms(3000)).await;
            let ended = |view: &View| view.result.is_some();
            let view = duel.rival.until(|state| state.view.clone().filter(ended)).await;
            let mover = &view.seats[usize::from(1 - view.you.unwrap())];
            assert!(mover.credited_ms.values().sum::<u64>() > 2500, "{view:?}");
        });
    }
}

#[test]
fn a_match_that_begins_after_its_players_node_has_shut_down_waits_two_seconds() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        let terms = duel.mover.state().view.unwrap().terms;
        for lobby in duel.world.alive(Role::Lobby) {
            duel.inject(Fault::Pause, &lobby, ms(500));
        }
        let practice = duel.mover.call(Command::Practice { terms, level: Level::Easy });
        timeout(ms(50), practice).await.unwrap_err();
        duel.mover.pause_after_loss(ms(5000));
        duel.inject(Fault::Restart, &duel.mover_node, FOR_EVER);
        let view = duel.mover.until(|state| state.live().cloned()).await;
        let credits = &view.seats[usize::from(view.you.unwrap())].credited_ms;
        assert_eq!(credits.iter().collect::<Vec<_>>(), [(&"drain".to_owned(), &2000)]);
    });
}
