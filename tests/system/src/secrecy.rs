//! A secret is in nothing that anyone else can read, until the end.

use picas_harness::deployment::{DeploymentBuilder, Shape, TOKEN_SECRET};
use picas_harness::player::{Duel, Socket, terms};
use serde_json::json;

on_both_shapes!(no_secret_is_in_a_frame_an_answer_a_log_or_a_metric);

/// Whether text holds the code, in any likely spelling. Digits inside a longer number, such as a
/// time stamp, don't count; both secrets begin with zero, as no whole number does.
fn holds(text: &str, code: &str) -> bool {
    let is_number = |symbol: char| symbol.is_ascii_alphanumeric() || symbol == '.';
    let as_list = code.chars().map(String::from).collect::<Vec<_>>().join(",");
    text.split(|symbol| !is_number(symbol)).any(|word| word.trim_end_matches('.') == code)
        || text.replace(' ', "").contains(&as_list)
}

fn transcript(socket: &Socket) -> String {
    json!(socket.received()).to_string()
}

async fn no_secret_is_in_a_frame_an_answer_a_log_or_a_metric(shape: Shape) {
    let (secret_a, secret_b) = ("04179", "08635");
    let picas = DeploymentBuilder::new(shape).with("log-level", "trace").start().await;
    let mut totals = terms();
    totals["format"] = "totals".into();
    let mut duel = Duel::choosing(&picas, totals).await;
    let mut early = picas.player("Cy", duel.node_a).await;
    early.watch(&duel.id).await;

    let near_miss = duel.a.refused(duel.ready(&format!("{secret_a} x")), "invalid_code").await;
    let wrapped = json!({"type": "ready", "match": duel.id, "secret": [secret_a]});
    let wrapped = duel.a.refused(wrapped, "bad_message").await;
    duel.choose(secret_a, secret_b).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.b.ok(duel.guess(0, Duel::MISS)).await;

    let mut tab_a = picas.connect(&duel.a.guest(), duel.node_b).await;
    let mut tab_b = picas.connect(&duel.b.guest(), duel.node_a).await;
    let mut late = picas.player("Di", duel.node_b).await;
    for socket in [&mut duel.a, &mut duel.b, &mut tab_a, &mut tab_b, &mut early, &mut late] {
        socket.watch(&duel.id).await;
    }
    let of_a = transcript(&duel.a) + &transcript(&tab_a);
    let of_b = transcript(&duel.b) + &transcript(&tab_b);
    assert!(holds(&of_a, secret_a) && !holds(&of_a, secret_b), "{of_a}");
    assert!(holds(&of_b, secret_b) && !holds(&of_b, secret_a), "{of_b}");

    let mut public = format!("{near_miss} {wrapped} {} {}", transcript(&early), transcript(&late));
    for route in ["", "/rows?seat=0&from=0", "/rows?seat=1&from=0"] {
        public += &picas.get(&format!("matches/{}{route}", duel.id)).await.json(200).to_string();
    }
    assert!(!holds(&public, secret_a) && !holds(&public, secret_b), "{public}");
    for text in [of_a, of_b, public] {
        assert!(!text.contains("\"marks\"") && !text.contains("\"absent\""), "{text}");
    }

    duel.a.ok(duel.command("resign")).await;
    assert_eq!(early.expect("ended").await["secrets"], duel.by_seat(secret_a, secret_b));
    for process in picas.processes() {
        let written = process.log() + &process.stdout() + &process.metrics().await;
        for line in written.lines() {
            assert!(!holds(line, secret_a) && !holds(line, secret_b), "{line}");
            for key in [&duel.a.guest().token, &duel.b.guest().token, TOKEN_SECRET] {
                assert!(!line.contains(key), "{line}");
            }
        }
    }
}
