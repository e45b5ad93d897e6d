//! Settings as people and charts really write them.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::get;
use picas_harness::player::{Duel, terms};
use picas_harness::process::ProcessBuilder;
use picas_harness::servers::{Database, Redis};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::startup::check_fails;

pub fn file_with(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

pub fn path_of(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap()
}

/// Every variable that `picas COMMAND --help` names.
async fn variables_of(command: &str) -> Vec<String> {
    let help = ProcessBuilder::new(&[command, "--help"]).finish().await.1.stdout();
    let words = help.split(|symbol: char| !symbol.is_ascii_uppercase() && symbol != '_');
    words.filter(|word| word.len() > 6 && word.starts_with("PICAS_")).map(str::to_owned).collect()
}

#[tokio::test]
async fn every_blank_variable_is_unset() {
    let (of_serve, of_load) = (variables_of("serve").await, variables_of("load").await);
    assert!(of_serve.len() > 25 && of_load.len() > 15);
    let scenario = file_with(
        "matches = 1\nduration = \"300ms\"\nwarm-up = \"0s\"\nthink = \"10ms\"\nmax-lag = \"1h\"",
    );
    for blank in ["", " \r\n"] {
        let all_blank = |args: &[&str], variables: &[String]| {
            let variables = variables.iter().filter(|name| !name.ends_with("_LISTEN"));
            variables.fold(ProcessBuilder::new(args), |launch, name| launch.env(name, blank))
        };
        let serve = all_blank(&["serve"], &of_serve).start().await;
        serve.await_ready().await;
        assert!(!serve.log().contains("WARN"), "{}", serve.log());
        let load = all_blank(&["load", "--scenario", path_of(&scenario)], &of_load);
        let (code, load) = load.env("PICAS_URL", &format!("{}\n", serve.url(""))).finish().await;
        assert_eq!(code, Some(0), "{}{}", load.log(), load.stdout());
    }
}

#[tokio::test]
async fn values_are_trimmed_and_a_blank_secret_gives_way_to_its_file() {
    let database = Database::sqlite();
    let url = file_with(&format!("\u{FEFF}{}\r\n", database.url()));
    let picas = DeploymentBuilder::new(Shape::Embedded)
        .with("database", "")
        .with("database-file", &format!("{}\n", path_of(&url)))
        .with("grace", " 45s\n")
        .with("no-passwords", "False\r\n")
        .with("log-format", "JSON")
        .with("frame-ancestors", "https://a.example,\nhttps://b.example\nhttps://c.example,\n")
        .start()
        .await;
    picas.account("Ana").await;
    database.execute("SELECT name FROM players");
    let serve = picas.node("lobby", 0);
    assert!(!serve.file("picas-data/records.db").exists());
    assert_eq!(Duel::choosing(&picas, terms()).await.opening["grace_ms"], 45_000);
    let page = get(&serve.url("/")).await;
    let framers = "frame-ancestors https://a.example https://b.example https://c.example;";
    assert!(page.header("content-security-policy").contains(framers), "{page:?}");
}

#[tokio::test]
async fn a_key_file_may_have_one_key_on_each_line() {
    let (old, new) = ("o".repeat(32), "n".repeat(32));
    let with_keys = async |keys: &str| {
        let file = file_with(keys);
        let plan =
            DeploymentBuilder::new(Shape::Embedded).with("token-secret-file", path_of(&file));
        plan.with("operator-key-file", path_of(&file)).start().await
    };
    let guest = with_keys(&old).await.guest("Ana").await;
    let picas = with_keys(&format!("{new}\r\n{old}\r\n\r\n")).await;
    assert_eq!(picas.connect(&guest, 0).await.welcome["player"], guest.player);
    for key in [&old, &new] {
        picas.call(key, "GET operator/results", Value::Null).await.json(200);
    }
    let wrapped = with_keys(&format!("{new}\nshort")).await;
    wrapped
        .node("lobby", 0)
        .await_log("PICAS_TOKEN_SECRET: several lines are taken for one key")
        .await;
}

#[tokio::test]
async fn a_value_that_cannot_be_meant_is_refused_with_its_setting_and_cause() {
    for (line, words) in [
        ("serve --grace 1M", "'--grace <TIME>': M means months"),
        ("serve --drain-timeout 1M30s", "M means months"),
        ("load --url http://127.0.0.1:1 --duration 1M", "M means months"),
        ("serve --base-path https://example.com/picas", "--base-path"),
        ("serve --otlp-endpoint http://127.0.0.1:4317", "gRPC"),
        ("serve --trace-ratio 10%", "from 0 to 1"),
        ("serve --jwt-issuer 'https://id.example'", "without quotes"),
        ("serve --jwt-name-claim tag", "--jwt-issuer and --jwt-audience and --jwks"),
        ("serve --redis rediss://127.0.0.1:1 --redis-cert a.pem", "--redis-key"),
        ("serve --database postgres://127.0.0.1:1/picas?sslmode=yes", "sslmode"),
    ] {
        check_fails(ProcessBuilder::from_line(line), 2, words).await;
    }
    check_fails(ProcessBuilder::new(&["serve"]).env("PICAS_GRACE", "1M\n"), 2, "PICAS_GRACE").await;
    ProcessBuilder::from_line("serve --retention 1M --grace 1m").start().await.await_ready().await;
}

#[tokio::test]
async fn an_unknown_variable_gets_a_warning_with_the_nearest_name() {
    let quiet = [
        ("PICAS_THINK", "1s"),
        ("PICAS_LOBBY_SERVICE_HOST", "10.0.0.1"),
        ("PICAS_LOBBY_SERVICE_PORT", "80"),
        ("PICAS_LOBBY_SERVICE_PORT_HTTP", "80"),
        ("PICAS_REDIS_PORT", "tcp://10.0.0.2:6379"),
        ("PICAS_PORT_80_TCP_ADDR", "10.0.0.3"),
    ];
    let typos = [
        ("PICAS_GRAEC", "PICAS_GRACE"),
        ("PICAS_DATABASE_FIEL", "PICAS_DATABASE_FILE"),
        ("picas_token_secret", "PICAS_TOKEN_SECRET"),
    ];
    let with_all = |command| {
        let all = quiet.into_iter().chain(typos.map(|(typo, _)| (typo, "hunter2")));
        all.fold(ProcessBuilder::new(&[command]), |launch, (name, value)| launch.env(name, value))
    };
    let (server, tool) = (with_all("serve").start().await, with_all("status").finish().await.1);
    for log in [server.log(), tool.log()] {
        assert_eq!(log.matches("is not a setting").count(), typos.len(), "{log}");
        for (typo, meant) in typos {
            let line = log.lines().find(|line| line.contains(typo)).unwrap();
            assert!(
                line.contains(&format!("did you mean {meant}?")) && !line.contains("hunter2"),
                "{line}"
            );
        }
    }
}

#[tokio::test]
async fn a_service_reads_no_setting_that_only_another_has() {
    let redis = Redis::single();
    let launch =
        ProcessBuilder::new(&["match", "--redis", &redis.url()]).env("PICAS_GRACE", "never");
    launch.env("PICAS_DATABASE_FILE", "missing").start().await.await_ready().await;
}

#[tokio::test]
async fn what_works_but_was_hardly_meant_gets_a_warning() {
    let (redis, url) = (Redis::single(), file_with("sqlite://elsewhere.db"));
    let serve = ProcessBuilder::new(&[
        "serve",
        "--redis",
        &redis.url(),
        "--socket-url",
        "",
        "--jwks=",
        "--database",
        " ",
    ])
    .env("PICAS_DATABASE_FILE", path_of(&url))
    .env("PICAS_KEY_PREFIX", "\"picas\"")
    .env("PICAS_LOG_LEVEL", "warn,\npicas_match=debug")
    .env("PICAS_TOKEN_SECRET", &["n", "o"].map(|letter| letter.repeat(32)).join("\n"));
    let serve = serve.start().await;
    for words in [
        "PICAS_DATABASE_FILE is ignored",
        "PICAS_KEY_PREFIX is in quotes",
        "nodes of the first release",
    ] {
        serve.await_log(words).await;
    }
    let empty = file_with("\n");
    let (code, refused) = ProcessBuilder::new(&["serve"])
        .env("PICAS_TOKEN_SECRET_FILE", path_of(&empty))
        .finish()
        .await;
    assert!(code == Some(2) && refused.log().contains("a file with no key"));
}
