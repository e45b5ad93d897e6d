//! `picas load`.

use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::process::{Process, ProcessBuilder, Signal};
use picas_harness::proxy::{Tamper, TamperingProxy};
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::settings::{file_with, path_of};

/// Describes a small, short run for a machine that may be busy. Flags in `args` override these
/// settings.
fn load(picas: &Deployment, args: &str) -> ProcessBuilder {
    let defaults = [
        ("MATCHES", "4"),
        ("THINK", "50ms"),
        ("GUESSES", "6"),
        ("RAMP", "0s"),
        ("WARM_UP", "0s"),
        ("DURATION", "3s"),
        ("MAX_LAG", "1h"),
    ];
    let launch = defaults
        .iter()
        .fold(bare(args), |launch, (name, value)| launch.env(&format!("PICAS_{name}"), value));
    launch.env("PICAS_URL", &picas.node("lobby", 0).url(""))
}

fn bare(args: &str) -> ProcessBuilder {
    ProcessBuilder::from_line(&format!("load --json out.json {args}"))
}

#[track_caller]
fn report((code, process): &(Option<i32>, Process), expected: i32) -> Value {
    assert_eq!(*code, Some(expected), "{}", process.stdout());
    serde_json::from_str(&process.read("out.json")).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Starts a run, and lets it play for a while.
async fn under_way(picas: &Deployment, args: &str) -> Process {
    let process = load(picas, args).spawn();
    let has_moved =
        async || (picas.node("match", 0).metric("picas_guesses_total").await > 8.0).then_some(());
    eventually("the first moves", has_moved).await;
    process
}

fn proxy_to(picas: &Deployment, tamper: Tamper, delay: Duration) -> TamperingProxy {
    TamperingProxy::start(picas.node("presence", 0).public_address(), tamper, delay)
}

async fn pause(process: &mut Process, time: Duration) {
    process.signal(Signal::SIGSTOP);
    tokio::time::sleep(time).await;
    process.signal(Signal::SIGCONT);
}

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
    assert!(
        page.matches("<svg").count() == 5 && !page.contains("http") && !page.contains("<script")
    );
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
async fn a_stall_counts_for_every_move_that_was_due_in_it() {
    // The stall falls inside one match in the first case, and across several in the second.
    for guesses in [400, 6] {
        let mut picas = Deployment::start(Shape::Embedded).await;
        let args =
            format!("--guesses {guesses} --duration 6s --threshold move.p99=1s,given_back=500ms");
        let mut process = under_way(&picas, &args).await;
        pause(picas.node_mut("match", 0), Duration::from_secs(2)).await;
        let figures = report(&(process.exit().await.code(), process), 1);
        // A third of the moves were due in it. Only four were on their way, which is under one in a hundred.
        let moves = &figures["latency_ms"]["move"];
        assert!(number(&moves["max"]) > 1900.0 && number(&moves["p90"]) > 1000.0, "{moves}");
        let findings = figures["findings"].to_string();
        assert!(
            findings.contains("move.p99 was") && findings.contains("given_back was"),
            "{findings}"
        );
    }
}

#[tokio::test]
async fn a_refused_match_fails_the_run_and_is_not_timed() {
    let picas = DeploymentBuilder::new(Shape::Embedded).with("max-matches", "2").start().await;
    let figures = report(&load(&picas, "--rate 4 --guesses 400").finish().await, 1);
    assert!(
        figures["findings"].to_string().contains("matches were refused"),
        "{}",
        figures["findings"]
    );
    assert_eq!(figures["latency_ms"]["pairing"]["count"], figures["tally"]["matches_started"]);
}

#[tokio::test]
async fn each_check_catches_a_server_that_breaks_its_promise() {
    fn result(message: &mut Value) -> Option<&mut Value> {
        message
            .pointer_mut(if message["type"] == "match" { "/view/result" } else { "/result" })
            .filter(|result| !result.is_null())
    }
    let cases: [(&str, Tamper); 12] = [
        ("", |_, _| {}),
        ("wrong_marks", |message, _| {
            if message["type"] == "guessed" && message["marks"][0] == "absent" {
                message["marks"][0] = "present".into();
            }
        }),
        ("wrong_secret", |message, _| {
            message
                .get_mut("secrets")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|both| both.reverse())
        }),
        ("lost_guess", |message, _| {
            _ = message
                .pointer_mut("/view/seats/0/rows")
                .and_then(Value::as_array_mut)
                .map(Vec::pop)
        }),
        ("two_results", |message, _| {
            if message["type"] == "ended" {
                message["result"]["winner"] = u8::from(message["result"]["winner"] == 0).into();
            }
        }),
        ("leaked_secret", |message, secrets| {
            if message["type"] == "guessed" {
                message["debug"] = secrets.into();
            }
        }),
        ("leaked_secret", |message, secrets| {
            if message["type"] == "ok" {
                message["debug"] = secrets.into();
            }
        }),
        ("out_of_order", |message, _| {
            if message["type"] == "ended" {
                message["seq"] = 1_000.into();
            }
        }),
        // A minute is taken from each clock, and a minute more with every guess.
        ("misreported_credit overcharge", |message, _| {
            let Some(index) = message["index"].as_u64().filter(|_| message["type"] == "guessed")
            else {
                return;
            };
            for clock in message["clocks_ms"].as_array_mut().unwrap() {
                *clock = (clock.as_u64().unwrap() - 60_000 * (index + 1)).into();
            }
        }),
        ("unearned_timeout", |message, _| {
            result(message).into_iter().for_each(|result| result["reason"] = "timeout".into())
        }),
        ("lost_match", |message, _| {
            result(message)
                .into_iter()
                .for_each(|result| *result = json!({"winner": null, "reason": "aborted"}))
        }),
        ("wrong_refusal", |message, _| {
            if message["type"] == "guess" && message["index"] == 1 {
                message["index"] = 7.into();
            }
        }),
    ];
    let picas = Deployment::start(Shape::Embedded).await;
    let check = async |(kind, tamper): (&str, Tamper)| {
        let proxy = proxy_to(&picas, tamper, Duration::ZERO);
        let url = proxy.socket_url();
        let run = load(&picas, &format!("--socket-url {url} --rate 1 --think 10ms")).finish().await;
        let figures = report(&run, (!kind.is_empty()).into());
        let found: Vec<_> = figures["tally"]["violations"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        assert_eq!(found.join(" "), kind);
    };
    join_all(cases.map(check)).await;
}

#[tokio::test]
async fn a_distant_server_breaks_no_promise() {
    let picas = Deployment::start(Shape::Embedded).await;
    // The server charges each turn for a round trip, which is more than the checker's tolerance.
    let one_way = Duration::from_millis(350);
    let proxy = proxy_to(&picas, |_, _| {}, one_way);
    let url = proxy.socket_url();
    let args = format!("--socket-url {url} --think 1s --guesses 4 --drops 0.25 --duration 8s");
    let figures = report(&load(&picas, &args).finish().await, 0);
    assert!(number(&figures["latency_ms"]["ok"]["p50"]) > 700.0, "{}", figures["latency_ms"]);
    assert_eq!(figures["tally"]["violations"], json!({}));
}

#[tokio::test]
async fn a_server_that_falls_silent_and_a_run_with_no_moves_both_fail() {
    let picas = Deployment::start(Shape::Embedded).await;
    let swallow: Tamper = |message, _| {
        _ = (message["type"] == "guess" && message["index"] == 2).then(|| message.take())
    };
    let proxy = proxy_to(&picas, swallow, Duration::ZERO);
    let url = proxy.socket_url();
    let silent = load(&picas, &format!("--socket-url {url} --think 1ms --patience 3s")).finish();
    let (silent, idle) =
        tokio::join!(silent, load(&picas, "--matches 0 --idle 1 --duration 1s").finish());
    assert!(report(&silent, 1)["findings"].to_string().contains("never answered"));
    assert_eq!(report(&idle, 1)["findings"], json!(["no move was measured"]));
}

#[tokio::test]
async fn a_run_that_measures_the_generator_is_invalid_and_says_what_to_change() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let mut lagging =
        under_way(&picas, "--max-lag 500ms --duration 5s --threshold move.p99=1ms").await;
    pause(&mut lagging, Duration::from_secs(1)).await;
    for (run, advice) in [
        ((lagging.exit().await.code(), lagging), "a core of its own"),
        (load(&picas, "--matches 1000000000").finish().await, "ulimit -n"),
        (load(&picas, "--from 192.0.2.1").finish().await, "--from"),
        (load(&picas, "--idle 700 --patience 3s").finish().await, "--unlimited-from"),
    ] {
        let figures = report(&run, 3);
        assert!(
            figures["findings"][0].as_str().unwrap().contains(advice),
            "{}",
            figures["findings"]
        );
    }
}

#[tokio::test]
async fn bad_usage_and_an_unreachable_target_have_their_own_codes() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (args, code, words) in [
        (format!("--url http://{closed}"), 4, "refused"),
        (String::new(), 2, "--url"),
        (format!("--url {closed}"), 2, "starts with http://"),
        ("--think 200".into(), 2, "a number and a unit"),
        ("--think 10m".into(), 2, "raise --clock"),
        ("--threshold move.p98=1s".into(), 2, "p99.9"),
        ("--html missing/out.html".into(), 2, "can't write"),
        ("--merge stdout".into(), 2, "not the JSON"),
    ] {
        let (status, process) = bare(&args).finish().await;
        let said = process.log();
        assert!(
            status == Some(code) && said.lines().count() == 1 && said.contains(words),
            "{args}: {said}"
        );
    }
}

#[tokio::test]
async fn a_scenario_file_is_read_as_flags_are_and_a_seed_fixes_the_play() {
    let (picas, folder) = (Deployment::start(Shape::Embedded).await, TempDir::new().unwrap());
    let file = folder.path().join("a.toml");
    let with = async |text: &[u8], args: &str| {
        std::fs::write(&file, text).unwrap();
        bare(&format!("--scenario {} {args}", file.display())).finish().await
    };
    let text = format!(
        "\u{FEFF}# Añejo\r\nurl = '{}'\r\nrate = 0.25\r\nguesses = 4\r\nthink = '1ms'\r\npairing = 'public'\r\nramp = '0s'\r\n\
         warm_up = '0s'\r\nduration = '3s'\r\nmax-lag = '1h'\r\nseed = 1\r\nthreshold = ['errors=0']\r\n",
        picas.node("lobby", 0).url("/")
    );
    for seed in [7, 7, 8] {
        let figures = report(&with(text.as_bytes(), &format!("--seed {seed}")).await, 0);
        assert_eq!(
            (&figures["moves"], &figures["scenarios"][0]["seed"]),
            (&json!(4), &json!(seed))
        );
    }
    let mut guesses = Vec::new();
    for line in picas.node("match", 0).log().lines().filter(|line| line.contains("match ended")) {
        let id = serde_json::from_str::<Value>(line).unwrap()["match"].take();
        let view = picas.get(&format!("matches/{}", id.as_str().unwrap())).await.json(200);
        guesses.push(view["seats"][usize::from(view["first"] == 1)]["rows"].clone());
    }
    assert!(guesses[0] == guesses[1] && guesses[1] != guesses[2], "{guesses:?}");

    for (text, words) in [
        (&b"machtes = 1"[..], "\"machtes\" is not a key"),
        (b"\nmatches = ", "line 2"),
        (b"matches = -1", "--matches"),
        (b"[think]", "takes a value"),
        (b"\xFF\xFEu\0", "UTF-8"),
    ] {
        let (code, process) = with(text, "").await;
        let said = process.log();
        assert!(
            code == Some(2)
                && said.lines().count() == 1
                && said.contains("a.toml")
                && said.contains(words),
            "{said}"
        );
    }
}

#[tokio::test]
async fn runs_that_start_together_are_merged() {
    let (picas, folder) = (Deployment::start(Shape::Embedded).await, TempDir::new().unwrap());
    let start = SystemTime::now() + Duration::from_secs(6);
    let args =
        format!("--threshold move.max=1m --start-at {}", humantime::format_rfc3339_millis(start));
    let parts =
        join_all([0, 1].map(async |_| report(&load(&picas, &args).finish().await, 0))).await;
    let mut files = Vec::new();
    for part in &parts {
        let first: u64 =
            part["tally"]["seconds"].as_object().unwrap().keys().next().unwrap().parse().unwrap();
        assert!(first >= start.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs());
        files.push(folder.path().join(files.len().to_string()).display().to_string());
        std::fs::write(files.last().unwrap(), part.to_string()).unwrap();
    }
    let merged = report(
        &bare(&format!("--merge {} --threshold move.max=1us", files.join(" "))).finish().await,
        1,
    );
    let (code, twice) = bare(&format!("--merge {0} {0}", files[0])).finish().await;
    assert!(code == Some(2) && twice.log().contains("given twice"), "{}", twice.log());
    assert_eq!(parts[0]["scenarios"][0]["thresholds"], json!(["move.max=60000000us"]));
    std::fs::write(&files[0], parts[0].to_string().replace("=60000000us", "=1us")).unwrap();
    let inherited = report(&bare(&format!("--merge {}", files.join(" "))).finish().await, 1);
    assert_eq!(inherited["findings"], merged["findings"]);
    let of_parts = |pointer| parts.iter().map(move |part| number(part.pointer(pointer).unwrap()));
    assert_eq!(number(&merged["moves"]), of_parts("/moves").sum::<f64>());
    assert_eq!(
        number(&merged["latency_ms"]["move"]["max"]),
        of_parts("/latency_ms/move/max").fold(0.0, f64::max)
    );
}

#[tokio::test]
async fn the_search_finds_the_most_that_passes_and_what_broke() {
    // This leaves room for the sockets of 18 new players.
    let picas = DeploymentBuilder::new(Shape::Embedded).with("max-sockets", "20").start().await;
    let args = "--matches 4 --search 40 --duration 2s --patience 5s --threshold errors=0";
    let search = report(&load(&picas, args).finish().await, 0)["search"].take();
    assert_eq!(
        (&search["capacity"], search["steps"].as_array().unwrap().len()),
        (&json!(8), 3),
        "{search}"
    );
    assert!(search["broke"].to_string().contains("errors was"), "{search}");
}

#[tokio::test]
async fn a_signal_ends_the_matches_and_writes_the_reports_as_cut_short() {
    let crowd = "--idle 2 --viewers 1 --storm-at 50m --duration 1h --guesses 400 --html out.html";
    for (signal, pace) in [(Signal::SIGTERM, ""), (Signal::SIGINT, "--rate 0.01")] {
        let picas = Deployment::start(Shape::Embedded).await;
        let mut process = under_way(&picas, &format!("{crowd} {pace}")).await;
        process.signal(signal);
        let run = (process.exit().await.code(), process);
        let figures = report(&run, 3);
        assert_eq!(figures["findings"], json!(["it was interrupted, and so cut short"]));
        assert!(figures["cut_short"] == true && run.1.read("out.html").contains("cut short"));
        let (tally, serve) = (&figures["tally"], picas.node("match", 0));
        assert_eq!(tally["matches_checked"], tally["matches_started"]);
        assert_eq!(
            serve.metric("picas_matches_ended_total").await,
            number(&tally["matches_started"])
        );
    }
}

#[tokio::test]
async fn a_number_of_matches_wins_over_the_files_rate() {
    let (picas, file) = (Deployment::start(Shape::Embedded).await, file_with("rate = 5"));
    let args = format!("--scenario {} --matches 1 --guesses 400 --duration 1s", path_of(&file));
    let figures = report(&load(&picas, &args).finish().await, 0);
    assert!(figures["scenarios"][0]["rate"].is_null() && figures["tally"]["matches_started"] == 1);
}

#[tokio::test]
async fn junit_has_a_case_for_each_threshold_and_check() {
    let picas = Deployment::start(Shape::Embedded).await;
    let args = "--duration 1s --threshold move.p95=1us,errors=0 --junit out.xml";
    let run = load(&picas, args).finish().await;
    let p95 = number(&report(&run, 1)["latency_ms"]["move"]["p95"]);
    let xml = run.1.read("out.xml");
    for part in [
        r#"tests="21" failures="1""#,
        &format!(r#"name="move.p95"><failure message="move.p95 was {p95} ms"#),
        r#"classname="thresholds" name="errors"></testcase>"#,
        r#"classname="violations" name="leaked_secret"></testcase>"#,
    ] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
}
