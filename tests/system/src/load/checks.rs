//! Each check must catch a server that misbehaves, and pass one that doesn't.

use std::time::Duration;

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::proxy::Tamper;
use serde_json::{Value, json};

use super::{keys, load, number, pause, proxy_to, report, under_way};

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
        assert_eq!(keys(&figures["tally"]["violations"]), kind);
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
async fn each_check_of_the_records_catches_a_database_that_goes_wrong() {
    let cases = [
        ("", "SELECT 1"),
        ("wrong_record", "UPDATE matches SET guesses0 = guesses0 + 1 WHERE seq = NEW.seq"),
        // The result counts twice.
        ("miscounted_result", "UPDATE players SET wins = wins + 1 WHERE id = NEW.player0"),
        // The players are told of another change than was made.
        ("wrong_rating", "UPDATE matches SET after0 = (after0 + before0) / 2 WHERE seq = NEW.seq"),
        ("wrong_rating", "UPDATE matches SET before0 = NULL WHERE seq = NEW.seq"),
        (
            "wrong_rating",
            "UPDATE matches SET after0 = before0, after1 = before1 WHERE seq = NEW.seq",
        ),
    ];
    for (kind, sql) in cases {
        let figures = with_trigger(sql, (!kind.is_empty()).into()).await;
        assert_eq!(keys(&figures["tally"]["violations"]), kind, "{sql}");
    }
}

#[tokio::test]
async fn a_win_at_the_ceiling_for_chosen_rivals_rightly_moves_no_rating() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    picas.database().execute(
        "CREATE TRIGGER strong AFTER INSERT ON players BEGIN
            INSERT INTO ratings (player, format, rating, deviation, volatility, games, rated_at)
            VALUES (NEW.id, 'positional', 1900, 60, 0.06, 0, 0);
        END",
    );
    // No quick-play button has this clock, so the seekers count as having chosen each other.
    let args = format!("{ONE_RATED_MATCH} --clock 7m");
    report(&load(&picas, &args).finish().await, 0);
    assert_eq!(picas.database().count("matches", "after0 = 1900 AND after1 = 1900"), 1);
}

#[tokio::test]
async fn a_result_that_is_never_recorded_fails_the_run() {
    let figures = with_trigger("SELECT RAISE(ABORT, 'refused')", 1).await;
    assert_eq!(
        figures["findings"],
        json!(["1 results were not recorded within --patience of the end"])
    );
}

const ONE_RATED_MATCH: &str = "--mix rated=1 --rate 0.01 --think 10ms --duration 4s --patience 8s";

/// Plays one rated match on a server whose database runs this statement for each result.
async fn with_trigger(sql: &str, exit_code: i32) -> Value {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    picas
        .database()
        .execute(&format!("CREATE TRIGGER fault AFTER INSERT ON matches BEGIN {sql}; END"));
    report(&load(&picas, ONE_RATED_MATCH).finish().await, exit_code)
}

#[tokio::test]
async fn seekers_who_are_never_paired_with_each_other_fail_the_run() {
    let picas = Deployment::start(Shape::Embedded).await;
    let ignore_seeks: Tamper = |message, _| {
        if message["type"] == "seek" {
            message["type"] = "ping".into();
        }
    };
    let proxy = proxy_to(&picas, ignore_seeks, Duration::ZERO);
    let args =
        format!("--socket-url {} --pairing seek --patience 3s --duration 6s", proxy.socket_url());
    let findings = report(&load(&picas, &args).finish().await, 1)["findings"].to_string();
    assert!(findings.contains("never answered"), "{findings}");
}
