//! Rated matches, and pairing by rating.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Credentials, Socket, beat, rated, terms};
use serde_json::{Value, json};

on_both_shapes!(
    only_decided_rated_matches_move_a_rating,
    a_rated_seek_takes_the_nearest_and_widens,
);

pub async fn enter(picas: &Deployment, name: &str) -> (Credentials, Socket) {
    let account = picas.account(name).await;
    let socket = picas.connect(&account, name.len()).await;
    (account, socket)
}

async fn only_decided_rated_matches_move_a_rating(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let ((ana, mut a), (bo, mut b)) = (enter(&picas, "Ana").await, enter(&picas, "Bo").await);
    let new = json!({"rating": 1500.0, "deviation": 350.0, "games": 0});

    let mut quick = rated();
    quick["clock_ms"] = 5000.into();
    let offer = a.ok(json!({"type": "offer", "terms": quick})).await;
    let accept = json!({"type": "accept", "offer": offer["offer"]});
    picas.player("Cy", 0).await.refused(accept.clone(), "account_required").await;
    let void = b.ok(accept).await["match"].take();
    assert_eq!(picas.record(void.as_str().unwrap()).await["result"]["reason"], "void");
    a.refused(json!({"type": "practice", "terms": rated(), "level": "easy"}), "invalid_terms")
        .await;
    let practice =
        a.ok(json!({"type": "practice", "terms": terms(), "level": "easy"})).await["match"].take();
    a.ok(json!({"type": "resign", "match": practice})).await;
    assert_eq!(picas.record(practice.as_str().unwrap()).await["players"][1]["bot"], "easy");
    assert_eq!(picas.record(&beat(&mut a, &mut b, terms()).await).await["ratings"], Value::Null);
    let profile = picas.profile(&ana).await;
    assert_eq!(profile["ratings"], json!({"positional": new, "totals": new}));
    assert_eq!((&profile["wins"], &profile["losses"]), (&json!(1), &json!(0)));

    let record = picas.record(&beat(&mut a, &mut b, rated()).await).await;
    let [winner, loser] = [picas.profile(&ana).await, picas.profile(&bo).await]
        .map(|mut profile| profile["ratings"].take());
    assert_eq!((&winner["totals"], &winner["positional"]["games"]), (&new, &json!(1)));
    assert_eq!(
        record["ratings"][0],
        json!({"before": 1500.0, "after": winner["positional"]["rating"]})
    );
    let change = |ratings: &Value| ratings["positional"]["rating"].as_f64().unwrap() - 1500.0;
    assert!((change(&winner) + change(&loser)).abs() < 0.01, "{record}");
    // With no allowance, a newcomer who beats another gains 162.3.
    let (gain, moved_first) = (change(&winner), record["first"] == 0);
    assert!(
        if moved_first { (100.0..155.0).contains(&gain) } else { (170.0..230.0).contains(&gain) },
        "{record}"
    );
}

async fn a_rated_seek_takes_the_nearest_and_widens(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let mut seekers = Vec::new();
    for (name, rating) in [("Ana", 1500), ("Bo", 2300), ("Cy", 1550), ("Dan", 2150)] {
        let (account, mut socket) = enter(&picas, name).await;
        let id = account.id();
        picas.database().execute(&format!(
            "INSERT INTO ratings VALUES ('{id}', 'positional', {rating}, 60, 0.06, 9, 0, '', 0, 0)"
        ));
        socket.ok(json!({"type": "seek", "terms": rated()})).await;
        seekers.push(socket);
    }
    for (place, names) in [(0, ["Ana", "Cy"]), (1, ["Bo", "Dan"])] {
        let view = seekers[place].expect("match").await["view"].take();
        assert_eq!([0, 1].map(|seat| &view["seats"][seat]["player"]["name"]), names);
        assert_eq!(view["terms"], rated());
    }
}
