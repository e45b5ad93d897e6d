//! The analysis of rated play, from real matches to the moderators' queue.

use picas_harness::deployment::{DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{command, start_match};
use picas_harness::wait::eventually;
use picas_rules::{Answer, Format, Millis, Row, Terms};
use picas_solver::{Level, guess_with_effort, secret};
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use crate::moderation::{column, read};
use crate::ratings::enter;

const MATCHES: usize = 28;

#[tokio::test]
async fn a_solver_is_queued_with_evidence_and_a_fallible_player_is_not() {
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let ((solver, a), (person, b)) = (enter(&picas, "Solver").await, enter(&picas, "Person").await);
    let (terms, mut rng) =
        (Terms::new(4, false, Format::Totals, Millis(600_000)).unwrap(), StdRng::seed_from_u64(1));
    let mut sockets = [a, b];
    for _ in 0..MATCHES {
        let [a, b] = &mut sockets;
        let id = start_match(a, b, &json!(picas_protocol::Terms::from(terms.rated(true)))).await;
        let mut seat = usize::from(a.view(&id).await["first"] == 1);
        let (secrets, mut boards) = ([0; 2].map(|_| secret(&terms, &mut rng)), [vec![], vec![]]);
        for (socket, code) in sockets.iter_mut().zip(secrets) {
            socket.ok(command::ready(&id, &code.to_string())).await;
        }
        loop {
            let (rows, target) = (&mut boards[seat], secrets[1 - seat]);
            let (index, code) = (
                rows.len() as u64,
                guess_with_effort([Level::Hard, Level::Easy][seat], &terms, rows, 0.1, &mut rng),
            );
            sockets[seat].ok(json!({"type": "guess", "match": id, "index": index, "digits": code.to_string()})).await;
            rows.push(Row { index, code, answer: Answer::new(target, code, terms.format()) });
            if code == target {
                break;
            }
            seat = 1 - seat;
        }
    }
    let lobby = picas.node("lobby", 0);
    lobby.await_metric("picas_analysed_matches_total", |count| count >= MATCHES as f64 - 1.0).await;
    let cases = eventually("the report", async || {
        Some(read(&picas, "queue").await["cases"].take()).filter(|cases| cases[0].is_object())
    })
    .await;
    assert_eq!(
        (column(&cases, "/player"), &cases[0]["flagged"]),
        (json!([solver.player]), &json!(true))
    );
    let file = read(&picas, &format!("players/{}", solver.id())).await;
    assert_eq!((&file["banned"], &file["reports"][0]["reporter"]), (&json!(false), &Value::Null));
    assert!(
        file["evidence"]["summary"].as_str().unwrap().contains("fit the clues, which is unusual"),
        "{file}"
    );
    let evidence = read(&picas, &format!("players/{}", person.id())).await["evidence"].take();
    assert!(evidence["contradictions"].as_u64() > Some(10), "{evidence}");

    picas
        .call(OPERATOR_KEY, &format!("POST operator/players/{}/delete", solver.id()), Value::Null)
        .await;
    assert_eq!(read(&picas, "queue").await["total"], 0);
}
