//! The command line, and what happens when a process can't start.

use std::path::Path;
use std::process::Command;

use picas_harness::deployment::TOKEN_SECRET;
use picas_harness::http::{get, post};
use picas_harness::process::ProcessBuilder;
use picas_harness::servers::{Options, Redis};
use picas_harness::wait::eventually;
use serde_json::json;

/// Nothing connects to this URL, because each command that names it is refused first.
const SOME_REDIS: &str = "redis://127.0.0.1:1";

/// Asserts that the command exits with this code and logs one line, which holds these words.
/// Returns the line.
pub async fn check_fails(launch: ProcessBuilder, code: i32, words: &str) -> String {
    let (status, process) = launch.clone().finish().await;
    let said = process.log();
    assert_eq!((status, said.lines().count()), (Some(code), 1), "{launch:?} said {said}");
    assert!(said.contains(words), "{launch:?} said {said}");
    said
}

#[tokio::test]
async fn with_no_arguments_it_serves_the_game_from_any_folder() {
    let serve = ProcessBuilder::new(&[]).start().await;
    serve.await_ready().await;
    let (public, admin) = (serve.public_address(), serve.admin_address());
    let mut printed: Vec<_> = serve.stdout().lines().map(str::to_owned).collect();
    printed.sort();
    assert_eq!(
        printed,
        [format!("Admin is at http://{admin}"), format!("Picas is at http://{public}")]
    );
    assert_eq!(get(&serve.url("/")).await.status, 200);
    post(&serve.url("/api/v1/guests"), &json!({})).await.json(201);
}

#[tokio::test]
async fn help_explains_each_flag_and_names_its_variable() {
    let everywhere = [
        "admin-listen",
        "redis",
        "redis-replicas",
        "redis-ca",
        "key-prefix",
        "log-format",
        "log-level",
    ];
    let public = ["listen", "trusted-proxies", "unlimited-from"];
    let commands: [(&str, &[&str]); 4] = [
        ("serve", &["data-dir", "grace", "socket-url", "retention"]),
        ("lobby", &["grace", "socket-url"]),
        ("presence", &[]),
        ("match", &["retention"]),
    ];
    let (status, overview) = ProcessBuilder::new(&["--help"]).finish().await;
    assert_eq!(status, Some(0));
    for (command, own) in commands {
        assert!(overview.stdout().contains(command), "{}", overview.stdout());
        let (status, process) = ProcessBuilder::new(&[command, "--help"]).finish().await;
        let help = process.stdout().split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(status, Some(0));
        let public = if command == "match" { &[][..] } else { &public };
        for flag in everywhere.iter().chain(public).chain(own) {
            let variable = format!("[env: PICAS_{}", flag.to_uppercase().replace('-', "_"));
            let entry = help
                .split_once(&format!("--{flag} <"))
                .and_then(|(_, rest)| rest.split_once(&variable));
            let words = entry.map_or(0, |(explanation, _)| explanation.split_whitespace().count());
            assert!(words > 3, "picas {command} --help does not explain --{flag}: {help}");
        }
        assert_eq!(help.contains("PICAS_TOKEN_SECRET"), command != "match", "{help}");
    }
}

#[tokio::test]
async fn help_shows_no_key_or_password_from_the_environment() {
    let launch = ProcessBuilder::new(&["serve", "--help"])
        .env("PICAS_TOKEN_SECRET", "hunter2")
        .env("PICAS_REDIS", "redis://ana:hunter2@127.0.0.1:1")
        .env("PICAS_DATABASE", "postgres://ana:hunter2@127.0.0.1:1");
    let (status, process) = launch.finish().await;
    assert_eq!(status, Some(0));
    assert!(!process.stdout().contains("hunter2"), "{}", process.stdout());
}

#[tokio::test]
async fn bad_usage_is_one_line_and_exit_2() {
    let cases: [(&[&str], &str); 10] = [
        (&["serve", "--redis-replicas", "1"], "needs '--redis'"),
        (&["--colour"], "--colour"),
        (&["dance"], "dance"),
        (&["serve", "--grace", "soon"], "--grace"),
        (&["serve", "--listen", "nowhere"], "--listen"),
        (&["serve", "--trusted-proxies", "friends"], "--trusted-proxies"),
        (&["serve", "--redis", "http://127.0.0.1:1"], "redis://"),
        (&["match"], "--redis"),
        (&["match", "--redis", SOME_REDIS, "--listen", "127.0.0.1:0"], "--listen"),
        (&["presence", "--redis", SOME_REDIS], "PICAS_TOKEN_SECRET"),
    ];
    for (args, words) in cases {
        check_fails(ProcessBuilder::new(args), 2, words).await;
    }
    check_fails(ProcessBuilder::new(&["serve"]).env("PICAS_GRACE", "soon"), 2, "soon").await;
}

#[tokio::test]
async fn a_refused_key_or_url_is_not_quoted() {
    let short_key = ProcessBuilder::new(&["serve"]).env("PICAS_TOKEN_SECRET", "hunter2");
    let bad_url = ProcessBuilder::new(&["serve", "--redis", "redis://ana:hunter2@127.0.0.1:port"]);
    for (launch, words) in [(short_key, "32"), (bad_url, "redis")] {
        let said = check_fails(launch, 2, words).await;
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn a_port_in_use_is_one_line_and_exit_1() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for flag in ["--listen", "--admin-listen"] {
        check_fails(ProcessBuilder::new(&["serve", flag, &address]), 1, &address).await;
    }
}

#[tokio::test]
async fn a_data_folder_in_use_or_unusable_is_one_line_and_exit_1() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let launch = ProcessBuilder::new(&["serve", "--data-dir", path]);
    let first = launch.clone().start().await;
    first.await_ready().await;
    check_fails(launch, 1, path).await;
    post(&first.url("/api/v1/guests"), &json!({})).await.json(201);

    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    check_fails(ProcessBuilder::new(&["serve", "--data-dir", path]), 1, path).await;
}

#[tokio::test]
async fn a_wrong_redis_password_is_one_line_and_exit_1() {
    let redis = Redis::with(Options { acl: true, ..Options::default() });
    let url = format!("redis://picas:hunter2@{}", redis.url().rsplit_once('@').unwrap().1);
    for command in ["serve", "lobby", "presence", "match"] {
        let launch = ProcessBuilder::new(&[command, "--redis", &url])
            .env("PICAS_TOKEN_SECRET", TOKEN_SECRET);
        let said = check_fails(launch, 1, "password").await;
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn while_redis_is_not_up_a_service_says_so_and_waits_unready() {
    let redis = Redis::stopped();
    let mut waiting = Vec::new();
    for command in ["serve", "lobby", "presence", "match"] {
        let launch = ProcessBuilder::new(&[command, "--redis", &redis.url()]);
        let process = launch.env("PICAS_TOKEN_SECRET", TOKEN_SECRET).start().await;
        eventually("a word on Redis", async || process.log().contains("Redis").then_some(())).await;
        assert_eq!(get(&process.admin_url("/livez")).await.status, 200);
        assert_eq!(get(&process.admin_url("/readyz")).await.status, 503);
        if command != "match" {
            assert_eq!(get(&process.url("/healthz")).await.status, 503);
        }
        waiting.push(process);
    }
    redis.restart();
    for process in waiting {
        process.await_ready().await;
        if process.command() != "match" {
            assert_eq!(get(&process.url("/healthz")).await.text, "ready\n");
        }
    }
}

#[tokio::test]
async fn the_version_and_the_build_metric_name_the_same_commit() {
    let version = ProcessBuilder::new(&["--version"]).finish().await.1.stdout();
    let commit = version.trim().strip_prefix(concat!("picas ", env!("CARGO_PKG_VERSION"), " ("));
    let commit = commit.unwrap().strip_suffix(')').unwrap();
    let is_known = Command::new("git").args(["cat-file", "-e", commit]).status().unwrap().success();
    assert_eq!(
        is_known,
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.git").exists(),
        "{version}"
    );
    let serve = ProcessBuilder::new(&["serve"]).start().await;
    assert_eq!(serve.metric(&format!(r#"picas_build_info{{commit="{commit}""#)).await, 1.0);
}
