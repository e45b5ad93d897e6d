//! Tournaments of 10,000 players, who are played by `picas load`.

use std::time::Duration;

use clap::ValueEnum;
use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, Shape};
use picas_harness::http::request;
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::proxy::Balancer;
use picas_rules::{Millis, Outcome, Reason, Seat};
use picas_tournament::{Entrant, Event, MatchReport, System, Tournament};
use serde_json::Value;
use tokio::time::{Instant, interval, sleep};

use crate::generator::{GeneratorResult, Instruction};
use crate::line_process::LineProcess;
use crate::server::target;
use crate::usage::{cpu_micros, print_row};

const PLAYERS: u32 = 10_000;
const OTHER_MATCHES: u32 = 500;
const ROUND_BEGINS_WITHIN: Duration = Duration::from_secs(5);

/// How long each cost is measured for.
const PERIOD: Duration = Duration::from_secs(20);
const VIEWERS: u32 = 100;
const VIEWER_PAUSE: Duration = Duration::from_millis(100);
const RESULTS: &str = "picas_tournament_results_total";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// Pairing each of 30 Swiss rounds
    Draw,
    /// Starting the matches of a round, beside other matches
    Round,
    /// The wait for a rival, and the cost of a result and of a viewer
    Arena,
    /// An arena whose owner is killed
    Kill,
}

/// Returns whether every target is met.
pub async fn run(parts: Vec<Part>) -> bool {
    println!("| With {PLAYERS} players | Measured | Target |\n|---|--:|---|");
    let mut has_passed = true;
    for &part in if parts.is_empty() { Part::value_variants() } else { &parts } {
        has_passed &= match part {
            Part::Draw => draw(),
            Part::Round => round().await,
            Part::Arena => arena().await,
            Part::Kill => kill().await,
        };
    }
    has_passed
}

fn draw() -> bool {
    let (mut swiss, now) =
        (Tournament::new(System::swiss(30, 1, Millis::ZERO).unwrap()), Millis::ZERO);
    let joins = (0..PLAYERS).map(|number| Event::Joined(Entrant(number)));
    joins.chain([Event::Started]).for_each(|event| swiss.apply(now, &event).unwrap());
    let mut slowest = Duration::ZERO;
    while let Some(draw) = swiss.draw(now) {
        let began = Instant::now();
        let events = draw.solve(rand::random());
        slowest = slowest.max(began.elapsed());
        events.iter().for_each(|event| swiss.apply(now, event).unwrap());
        for number in swiss.open().clone() {
            let outcome =
                Outcome::win(Seat::BOTH[usize::from(rand::random::<bool>())], Reason::Cracked);
            swiss.apply(now, &Event::Finished(number, MatchReport::played(outcome))).unwrap();
        }
    }
    let cells = format!("Pairing the slowest of 30 Swiss rounds | {} ms", slowest.as_millis());
    print_row(&cells, "< 1 s", slowest < Duration::from_secs(1))
}

async fn cluster(lobbies: usize) -> Deployment {
    Deployment::start(Shape::Cluster { lobbies, presences: 1, matches: 1 }).await
}

fn start_load(picas: &Deployment, url: &str, players: u32, args: &str) -> Process {
    let line = format!(
        "load --url {url} --socket-url {} --matches {} --warm-up 0s --max-lag 1s --json out.json {args}",
        picas.socket_url(0),
        players / 2
    );
    ProcessBuilder::from_line(&line).spawn()
}

/// Waits for the run's end, and returns its figures and whether it passed.
async fn finish(mut load: Process) -> (Value, bool) {
    while load.is_running() {
        sleep(Duration::from_secs(1)).await;
    }
    let has_passed = load.exit().await.success();
    if !has_passed {
        print!("{}", load.stdout());
    }
    (serde_json::from_str(&load.read("out.json")).unwrap(), has_passed)
}

/// Waits until a lobby has started the tournament, and returns its id.
async fn await_start(picas: &Deployment) -> String {
    loop {
        let logs: String = picas.nodes("lobby").map(Process::log).collect();
        if let Some(line) = logs.lines().find(|line| line.contains("tournament started")) {
            return serde_json::from_str::<Value>(line).unwrap()["tournament"]
                .as_str()
                .unwrap()
                .into();
        }
        sleep(Duration::from_millis(20)).await;
    }
}

async fn round() -> bool {
    let picas = cluster(1).await;
    let mut others = LineProcess::subcommand("generator");
    others.send(&Instruction::Seat(target(&picas), OTHER_MATCHES));
    others.line();
    let mut play_others = || {
        let (every, lasting) = (Some(Duration::from_secs(1)), ROUND_BEGINS_WITHIN);
        others.send(&Instruction::Play { every, lasting, matches: OTHER_MATCHES });
        serde_json::from_str::<GeneratorResult>(&others.line()).unwrap().p99_ms
    };
    let alone = [(); 3].map(|()| play_others())[2];
    let args = "--tournament swiss --think 10s --guesses 2 --duration 20s";
    let load = start_load(&picas, &picas.node("lobby", 0).url(""), PLAYERS, args);
    await_start(&picas).await;
    let beside = play_others();
    let (figures, has_passed) = finish(load).await;
    let (last, ratio) = (figures["latency_ms"]["pairing"]["max"].as_f64().unwrap(), beside / alone);
    let begun =
        format!("From the start until every player sees their match | {:.1} s", last / 1000.0);
    let others = format!("Other matches' p99 meanwhile | {ratio:.2}× ({beside:.1} ms)");
    print_row(&begun, "≤ 5 s", has_passed && last <= ROUND_BEGINS_WITHIN.as_millis() as f64)
        & print_row(&others, "≤ 2×", ratio <= 2.0)
}

/// Both arenas have about 200 results a second, so that fixed costs weigh the same in each.
async fn arena() -> bool {
    let (small, _) = measure_arena(PLAYERS / 10, "--think 500ms --guesses 2").await;
    let (large, figures) = measure_arena(PLAYERS, "--think 12s --guesses 2").await;
    let [median, longest] = ["p50", "max"]
        .map(|figure| figures["latency_ms"]["next_pairing"][figure].as_f64().unwrap() / 1000.0);
    let waits =
        format!("From a result to the player's next match | {median:.1} s; at most {longest:.1} s");
    let mut is_met = print_row(&waits, "≤ 3 s", longest <= 3.0);
    for (what, large, small) in
        [("result", large[0], small[0]), ("viewer's poll", large[1], small[1])]
    {
        let cells = format!(
            "The lobby's CPU for a {what}, over that with 1,000 | {:.2}× ({large:.0} µs)",
            large / small
        );
        is_met &= print_row(&cells, "≤ 1.3×", large / small <= 1.3);
    }
    is_met
}

/// Returns the lobby's CPU for a result and for a viewer's poll, in microseconds, and the run's figures.
async fn measure_arena(players: u32, pace: &str) -> ([f64; 2], Value) {
    let picas = cluster(1).await;
    let (lobby, args) =
        (picas.node("lobby", 0), format!("--tournament arena --duration 70s {pace}"));
    let usage = async || [cpu_micros(lobby.id()), lobby.metric(RESULTS).await];
    let load = start_load(&picas, &lobby.url(""), players, &args);
    let id = await_start(&picas).await;
    let mut viewers = Vec::new();
    for _ in 0..VIEWERS {
        viewers.push(picas.guest("Viewer").await.token);
    }
    sleep(PERIOD + PERIOD / 4).await;

    let before = usage().await;
    sleep(PERIOD).await;
    let between = usage().await;
    let url = picas.api_url(&format!("tournaments/{id}"));
    let polls: u32 =
        join_all(viewers.iter().map(|token| view(&url, token))).await.into_iter().sum();
    let after = usage().await;
    let result = (between[0] - before[0]) / (between[1] - before[1]);
    let poll = (after[0] - between[0] - result * (after[1] - between[1])) / f64::from(polls);
    let (figures, has_passed) = finish(load).await;
    assert!(has_passed, "the arena of {players} failed");
    ([result, poll], figures)
}

/// Polls as the tournament's page does, but more often. Returns how many times.
async fn view(url: &str, token: &str) -> u32 {
    let (client, _) = request("GET", url).build_split();
    sleep(VIEWER_PAUSE.mul_f64(rand::random())).await;
    let (mut ticks, count) = (interval(VIEWER_PAUSE), PERIOD.div_duration_f64(VIEWER_PAUSE) as u32);
    for _ in 0..count {
        ticks.tick().await;
        for route in ["overview", "me"] {
            let answer =
                client.get(format!("{url}/{route}")).bearer_auth(token).send().await.unwrap();
            answer.error_for_status().unwrap().bytes().await.unwrap();
        }
    }
    count
}

async fn kill() -> bool {
    let mut picas = cluster(2).await;
    let lobbies =
        Balancer::start(&picas.nodes("lobby").map(Process::public_address).collect::<Vec<_>>());
    let args = "--tournament arena --think 5s --guesses 4 --duration 60s";
    let load = start_load(&picas, &lobbies.url(), PLAYERS, args);
    await_start(&picas).await;
    sleep(Duration::from_secs(25)).await;
    let owner = usize::from(picas.metric("lobby", RESULTS).await[1] > 0.0);
    picas.node_mut("lobby", owner).kill().await;
    let killed = Instant::now();
    picas.node("lobby", 1 - owner).await_metric(RESULTS, |count| count > 0.0).await;
    let pause = killed.elapsed();
    let (figures, has_passed) = finish(load).await;
    let tally = &figures["tally"];
    let cells = format!(
        "An arena whose owner is killed | goes on after {:.1} s; {} violations in {} matches",
        pause.as_secs_f64(),
        figures["violations"],
        tally["matches_checked"]
    );
    print_row(&cells, "none", has_passed && tally["standings_checked"] == PLAYERS)
}
