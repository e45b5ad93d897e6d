//! Who plays, and how they meet.

use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::process::{ProcessBuilder, Signal};
use picas_harness::proxy::TamperingProxy;
use serde_json::json;

use super::{keys, load, number, play_file, proxy_to, report, under_way};
use crate::settings::{file_with, path_of};

#[tokio::test]
async fn every_kind_of_visitor_is_played_and_timed() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let sockets = format!(
        "--socket-url {},{} --from 127.0.0.2,127.0.0.3",
        picas.socket_url(0),
        picas.socket_url(1)
    );
    let crowd = "--matches 8 --idle 3 --viewers 2 --spectators 1 --drops 0.05 --storm-at 2s --down-for 100ms --duration 5s";
    let run = load(&picas, &format!("{sockets} {crowd} --html out.html")).finish().await;
    let figures = report(&run, 0);
    assert_eq!(
        [&figures["version"], &figures["verdict"], &figures["violations"]],
        [&json!(1), &json!("pass"), &json!(0)]
    );
    let (latency, tally) = (&figures["latency_ms"], &figures["tally"]);
    assert_eq!([&latency["move"]["count"], &latency["ok"]["count"]], [&figures["moves"]; 2]);
    assert_eq!(
        number(&figures["moves"]),
        picas.node("match", 0).metric("picas_guesses_total").await
    );
    assert_eq!(
        [&tally["matches_checked"], &latency["pairing"]["count"]],
        [&tally["matches_started"]; 2]
    );
    assert!(
        number(&latency["connect"]["count"]) > 29.0 && number(&latency["list"]["count"]) >= 4.0,
        "{latency}"
    );
    let rising =
        ["p50", "p90", "p95", "p99", "p99_9", "max"].map(|name| number(&latency["move"][name]));
    assert!(rising[0] > 0.0 && rising.is_sorted(), "{rising:?}");
    assert_eq!(picas.node("lobby", 0).metric("picas_offers_listed").await, 0.0);
    assert!(run.1.log().contains("measuring") && run.1.stdout().contains("Passed"));
    let page = run.1.read("out.html");
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(["<script", "src=", "href=", "url("].iter().all(|outside| !page.contains(outside)));
}

#[tokio::test]
async fn matches_start_at_a_fixed_rate_however_players_meet() {
    let picas = Deployment::start(Shape::Embedded).await;
    for pairing in ["private", "public", "seek"] {
        let figures = report(
            &load(&picas, &format!("--rate 5 --duration 2s --pairing {pairing}")).finish().await,
            0,
        );
        assert_eq!(figures["tally"]["matches_checked"], 10, "{pairing}");
    }
    assert_eq!(picas.node("lobby", 0).metric(r#"picas_pairings_total{via="seek""#).await, 10.0);
}

#[tokio::test]
async fn a_mixed_day_plays_every_kind_of_match_and_player() {
    let der = format!("MC4CAQAwBQYDK2VwBCIEI{}", "A".repeat(43));
    let key =
        file_with(&format!("-----BEGIN {0}-----\r\n{der}\r\n-----END {0}-----\r\n", "PRIVATE KEY"));
    let print = format!("load --print-jwks --jwt-key {}", path_of(&key));
    let jwks = file_with(&ProcessBuilder::from_line(&print).finish().await.1.stdout());
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES)
        .with("jwt-issuer", "test")
        .with("jwt-audience", "picas")
        .with("jwks", path_of(&jwks))
        .with("grace", "2s");
    let picas = picas.start().await;
    let day = r#"
        mix = { invite = 2, offer = 2, seek = 2, rated = 2, bot = 1, rematch = 1 }
        players = { guest = 2, account = 1, platform = 3 }
        jwt-issuer = "test"
        jwt-audience = "picas"
        bot-level = "easy"
        matches = 10
        duration = "14s"
        warm-up = "0s"
        think = "200ms"
        think-tail = 5
        guesses = 6
        resigns = 0.2
        leaves = 0.2
        histories = 0.5
        reviews = 0.1
        spectators = 1
        watchers = 2
        leaderboard-readers = 1
        threshold = ["errors=0"]
    "#;
    let figures = report(&play_file(&picas, day, &format!("--jwt-key {}", path_of(&key))).await, 0);
    assert_eq!(keys(&figures["matches_by_kind"]), "bot invite offer rated rematch seek");
    assert_eq!(
        keys(&figures["latency_ms"]),
        "accept bot_move connect guest history leaderboard live_list login move offer ok pairing \
         platform_login practice rated_pairing ready record register rematch resign review seek watch"
    );
    let (tally, node) = (&figures["tally"], picas.node("match", 0));
    let ended = node.metric("picas_matches_ended_total").await;
    for counted in ["matches_started", "matches_checked", "results_recorded"] {
        assert_eq!(number(&tally[counted]), ended, "{counted}");
    }
    assert!(number(&tally["players_audited"]) >= 10.0, "{}", tally["players_audited"]);
    for reason in ["cracked", "resigned", "forfeit"] {
        assert!(
            node.metric(&format!(r#"picas_matches_ended_total{{reason="{reason}""#)).await > 0.0,
            "{reason}"
        );
    }
}

#[tokio::test]
async fn accounts_are_made_once_and_used_again_even_after_a_run_that_was_killed() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let args = "--mix invite=1 --players account=1 --matches 2 --password swordfish";
    let mut killed = under_way(&picas, &format!("{args} --guesses 400 --duration 1m")).await;
    picas.node("match", 0).await_metric("picas_matches_live", |live| live == 2.0).await;
    killed.signal(Signal::SIGKILL);

    let figures = report(&load(&picas, args).finish().await, 0);
    let logins = &figures["latency_ms"];
    assert!(logins["login"]["count"] == 4 && logins["register"].is_null(), "{logins}");
    assert_eq!(figures["tally"]["players_audited"], 4);

    let (code, wrong) = load(&picas, &args.replace("swordfish", "sturgeon")).finish().await;
    assert!(code == Some(2) && wrong.log().contains("another --password"), "{}", wrong.log());
}

/// Returns flags with which two generators' seekers meet each other, and the proxy that they need.
fn meeting_flags(picas: &Deployment) -> (TamperingProxy, String) {
    // Every other player's seek is late, so the first two in a pool are of different generators.
    let slow = proxy_to(picas, |_, _| {}, Duration::from_millis(100));
    let start = humantime::format_rfc3339_millis(SystemTime::now() + Duration::from_secs(5));
    let flags =
        format!("--socket-url {},{} --start-at {start}", picas.socket_url(0), slow.socket_url());
    (slow, flags)
}

#[tokio::test]
async fn two_generators_meet_in_the_same_pools_and_count_each_match_once() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let (_proxy, meeting) = meeting_flags(&picas);
    let args =
        format!("{meeting} --mix seek=3,rated=1 --resigns 0.3 --duration 6s --threshold errors=0");
    let run =
        async |seed| report(&load(&picas, &format!("{args} --seed {seed}")).finish().await, 0);
    let parts = join_all([1, 2].map(run)).await;
    let sum =
        |pointer| parts.iter().map(|part| number(part.pointer(pointer).unwrap())).sum::<f64>();
    let server = picas.node("match", 0);
    assert!(sum("/tally/matches_with_strangers") > 0.0);
    assert_eq!(sum("/tally/matches_started"), server.metric("picas_matches_ended_total").await);
    assert_eq!(sum("/tally/results_recorded"), sum("/tally/matches_started"));
    assert_eq!(sum("/moves"), server.metric("picas_guesses_total").await);
}

#[tokio::test]
async fn a_match_that_another_generator_ends_long_before_we_would_is_found_in_the_records() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let (_proxy, meeting) = meeting_flags(&picas);
    // The last resignations are spread over the length of the ramp, which is more than the patience.
    let args = format!(
        "{meeting} --mix seek=1 --matches 12 --think 2s --guesses 100 --ramp 18s --patience 7s"
    );
    let run = async |seed| {
        let mut process = load(&picas, &format!("{args} --seed {seed}")).spawn();
        // The run is longer than the harness waits for a process to end.
        tokio::time::sleep(Duration::from_secs(35)).await;
        report(&(process.exit().await.code(), process), 0)
    };
    let parts = join_all([1, 2].map(run)).await;
    let sum = |name| parts.iter().map(|part| number(&part["tally"][name])).sum::<f64>();
    assert!(sum("matches_with_strangers") > 0.0);
    assert_eq!(sum("results_recorded"), sum("matches_started"));
}

#[tokio::test]
async fn challenges_and_the_daily_code_are_played_and_timed() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let run = load(&picas, "--mix challenge=1,daily=1 --matches 4 --think 50ms --duration 5s")
        .finish()
        .await;
    let (figures, lobby) = (report(&run, 0), picas.node("lobby", 0));
    let timed = |step: &str| number(&figures["latency_ms"][step]["count"]);
    assert!(
        timed("challenge") > 0.0
            && timed("challenge") == number(&figures["matches_by_kind"]["challenge"])
    );
    assert_eq!(timed("daily_guess"), lobby.metric("picas_daily_guesses_total").await);
    assert!(lobby.metric(r#"picas_daily_guesses_total{result="right""#).await > 0.0);
}

#[tokio::test]
async fn a_mix_that_the_server_cannot_play_is_refused_before_any_load() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    for (args, words) in [
        ("--mix rated=1", "no database"),
        ("--mix daily=1,bot=1", "no database"),
        ("--players account=1", "account can't log in"),
    ] {
        let (code, process) = load(&picas, args).finish().await;
        assert!(code == Some(2) && process.log().contains(words), "{}", process.log());
    }
    assert_eq!(picas.node("match", 0).metric("picas_guesses_total").await, 0.0);
    let run =
        load(&picas, &format!("--duration 1s --socket-url {}", picas.socket_url(0))).finish().await;
    assert!(
        report(&run, 0)["tally"]["has_records"] == false
            && run.1.stdout().contains("not looked up")
    );
}

#[tokio::test]
async fn a_tournament_is_played_and_its_standings_and_records_are_checked() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let figures =
        report(&load(&picas, "--tournament swiss --matches 3 --duration 10s").finish().await, 0);
    let tally = &figures["tally"];
    // Six players can play five rounds.
    assert_eq!([&tally["standings_checked"], &tally["matches_checked"]], [6, 15]);
    assert_eq!(figures["matches_by_kind"], json!({"tournament": 15}));
    let (code, refused) = load(&picas, "--tournament arena --rate 5 --duration 10s").finish().await;
    assert!(
        code == Some(2) && refused.log().contains("pairs its own players"),
        "{}",
        refused.log()
    );
}
