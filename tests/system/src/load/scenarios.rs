//! Scenario files, stages, and settings that are refused.

use std::path::Path;

use picas_harness::deployment::{Deployment, Shape};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{bare, keys, load, number, play_file, report};
use crate::settings::{file_with, path_of};

const STAGES: &str = r#"
think = "100ms"
guesses = 400
mix = { invite = 1, offer = 1 }
storm-at = "3s"

[[stages]]
duration = "2s"
matches = 4

[[stages]]
name = "<hold>"
duration = "4s"
matches = 4
threshold = ["move.p50=1us", "errors=0"]

[[stages]]
duration = "0s"
matches = 1

[[stages]]
duration = "4s"
matches = 1
"#;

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
async fn a_number_of_matches_wins_over_the_files_rate() {
    let (picas, file) = (Deployment::start(Shape::Embedded).await, file_with("rate = 5"));
    let args = format!("--scenario {} --matches 1 --guesses 400 --duration 1s", path_of(&file));
    let figures = report(&load(&picas, &args).finish().await, 0);
    assert!(figures["scenarios"][0]["rate"].is_null() && figures["tally"]["matches_started"] == 1);
}

#[tokio::test]
async fn each_stage_has_its_own_matches_figures_thresholds_and_mark() {
    let picas = Deployment::start(Shape::Embedded).await;
    let run = play_file(&picas, STAGES, "--html out.html").await;
    let figures = report(&run, 1);
    let findings = figures["findings"].as_array().unwrap();
    assert!(
        findings.len() == 1 && findings[0].as_str().unwrap().starts_with("<hold>: move.p50 was")
    );
    let of_stages = |field| -> Vec<_> {
        figures["stages"].as_array().unwrap().iter().map(|stage| number(&stage[field])).collect()
    };
    assert_eq!(of_stages("duration_ms"), [2000.0, 4000.0, 0.0, 4000.0]);
    let moves = of_stages("moves");
    assert_eq!(moves.iter().sum::<f64>(), number(&figures["moves"]));
    // Four matches were due to guess for 3.5 s, since the storm took half a second, and then one for 4 s.
    assert!(moves[1] > 100.0 && moves[2] == 0.0 && (30.0..50.0).contains(&moves[3]), "{moves:?}");
    assert_eq!(figures["matches_by_kind"], json!({"invite": 2, "offer": 2}));

    let (page, url) = (run.1.read("out.html"), picas.node("lobby", 0).url(""));
    let target = format!("Target: {url}, Picas {} (", env!("CARGO_PKG_VERSION"));
    for part in [&target, "%\">storm</i>", "%\">&lt;hold></i>", "<dt>mix</dt><dd>invite 1, offer 1"]
    {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[tokio::test]
async fn seekers_follow_a_fall_in_the_number_of_matches() {
    let picas = Deployment::start(Shape::Embedded).await;
    let stages = [("0s", 8), ("3s", 8), ("0s", 4), ("5s", 4)];
    let stages = stages
        .map(|(time, matches)| format!("[[stages]]\nduration = '{time}'\nmatches = {matches}\n"));
    let flags = "--pairing seek --guesses 400 --think 200ms";
    let figures = report(&play_file(&picas, &stages.concat(), flags).await, 0);
    assert_eq!(figures["matches_by_kind"], json!({"seek": 8}));
}

#[tokio::test]
async fn flags_scale_the_stages_and_replace_the_mix() {
    let picas = Deployment::start(Shape::Embedded).await;
    let flags = "--matches 8 --duration 5s --pairing private";
    let figures = report(&play_file(&picas, STAGES, flags).await, 1);
    let shape = |stage: &Value| json!([stage["duration_ms"], stage["matches"]]);
    let shape: Value = figures["stages"].as_array().unwrap().iter().map(shape).collect();
    assert_eq!(shape, json!([[1000, 8], [2000, 8], [0, 2], [2000, 2]]));
    assert_eq!(figures["scenarios"][0]["storm_at"], "1s 500ms");
    assert_eq!(keys(&figures["matches_by_kind"]), "invite");
}

#[tokio::test]
async fn a_mistake_in_a_file_is_refused_with_its_line() {
    let stage = "[[stages]]\nduration = '1s'\nmatches = 1\n";
    for (text, words) in [
        (
            "\r\nthnik = '1s'".into(),
            "line 2: \"thnik\" is not a key of a scenario; did you mean \"think\"?",
        ),
        ("warm-up = '1s'\nWarm_Up = '2s'".into(), "line 2: warm-up is there twice"),
        ("seed = 1\nthink = 5".into(), "line 2: invalid value '5'"),
        (
            "threshold = [\n'errors=0',\n'move.p98=1s']".into(),
            "line 3: invalid value 'move.p98=1s'",
        ),
        ("[mix]\ninvite = 1\nseak = 1".into(), "line 3: invalid value 'seak=1'"),
        ("\nmix = { invite = -1 }".into(), "line 2: invalid value 'invite=-1'"),
        ("\nmix = { invite = 0 }".into(), "line 2: the mix needs a weight above 0"),
        ("\nmix = {}".into(), "line 2: mix needs a weight above 0"),
        ("\nmix = { rematch = 1 }".into(), "line 2: a rematch follows another match"),
        ("\nmix = { offer = 1, public = 1 }".into(), "line 2: the mix names a kind twice"),
        ("mix = { rated = 1 }\nplayers = { guest = 1 }".into(), "line 2: guests can't play rated"),
        ("\nplayers = { platform = 1 }".into(), "line 2: a platform's users need --jwt-key"),
        (format!("matches = 5\n{stage}"), "line 1: the stages take the place of matches"),
        (format!("storm-at = '2s'\n{stage}"), "line 1: --storm-at must be less"),
        (
            format!("{stage}think = '1s'"),
            "line 4: \"think\" is not a key of a stage; a key of the whole",
        ),
        (format!("{stage}[[stages]]\nduration = '1s'"), "line 4: this stage has no matches"),
        (
            format!("{stage}[[stages]]\nmatches = 1\nduration = 60"),
            "line 6: duration: write a number and",
        ),
        (
            "[[stages]]\nduration = '0s'\nmatches = 1\nthreshold = 'errors=0'".into(),
            "line 4: threshold: a stage of 0s",
        ),
        ("[stages]\nmatches = 1".to_owned(), "line 1: begin each stage with [[stages]]"),
    ] {
        let file = file_with(&text);
        let (code, process) = bare(&format!("--scenario {}", path_of(&file))).finish().await;
        assert!(code == Some(2) && process.log().contains(words), "{text}: {}", process.log());
    }
}

#[tokio::test]
async fn the_ready_scenarios_are_valid() {
    for name in ["launch-day", "spike", "soak", "deploy"] {
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../deploy/load/{name}.toml"));
        let (code, process) =
            bare(&format!("--check --scenario {}", file.display())).finish().await;
        assert_eq!(code, Some(0), "{name}: {}", process.log());
        let (code, process) =
            bare(&format!("--check --rate 1 --scenario {}", file.display())).finish().await;
        assert!(code == Some(2) && process.log().contains("take the place of --rate"), "{name}");
    }
}
