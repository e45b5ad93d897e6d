//! Following players, their status, and the score between two.

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::player::{Credentials, beat, start_match, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_follower_sees_what_a_player_allows,
    lists_are_limited_exported_and_deleted,
    a_guests_lists_go_with_them_into_an_account
);

/// Adds a player to the list of `follows` or `blocks`.
pub async fn add(picas: &Deployment, list: &str, owner: &Credentials, other: &Credentials) {
    let answer =
        picas.call(&owner.token, &format!("POST me/{list}"), json!({"player": other.id()})).await;
    assert_eq!(answer.status, 204, "{answer:?}");
}

async fn read(picas: &Deployment, who: &Credentials, route: &str) -> Value {
    picas.call(&who.token, &format!("GET {route}"), Value::Null).await.json(200)
}

async fn a_follower_sees_what_a_player_allows(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo) = (picas.guest("Ana").await, picas.account("Íñigo Paz").await);
    assert_eq!(
        read(&picas, &ana, "players?name=%C3%AD%C3%B1I").await,
        json!({"players": [{"player": bo.player}]})
    );
    assert_eq!(read(&picas, &ana, "players?name=%25").await, json!({"players": []}));
    let sees = async |status: &str| {
        let look = async || {
            Some(read(&picas, &ana, "me/follows").await["players"][0].take())
                .filter(|seen| seen["status"] == status)
        };
        eventually(status, look).await
    };
    for _ in 0..2 {
        add(&picas, "follows", &ana, &bo).await;
    }
    assert_eq!(sees("offline").await, json!({"player": bo.player, "status": "offline"}));
    let (mut a, mut b) = (picas.connect(&ana, 0).await, picas.connect(&bo, 1).await);
    sees("online").await;
    beat(&mut a, &mut b, terms()).await;
    beat(&mut b, &mut a, terms()).await;
    picas.record(&beat(&mut b, &mut a, terms()).await).await;
    let relation = read(&picas, &ana, &format!("me/relations/{}", bo.id())).await;
    assert_eq!(relation, json!({"follows": true, "blocks": false, "wins": 1, "losses": 2}));

    let private = start_match(&mut b, &mut picas.player("Cy", 0).await, &terms()).await;
    assert_eq!(sees("playing").await.get("match"), None);
    add(&picas, "follows", &bo, &ana).await;
    assert_eq!(sees("playing").await["match"], private);
    for (hides, status) in [(true, "offline"), (false, "playing")] {
        assert_eq!(
            picas.call(&bo.token, "PUT me/privacy", json!({"hides_status": hides})).await.status,
            204
        );
        sees(status).await;
    }
    add(&picas, "blocks", &bo, &ana).await;
    sees("offline").await;
    assert_eq!(read(&picas, &ana, &format!("me/relations/{}", bo.id())).await, relation);
    assert_eq!(
        picas.call(&ana.token, &format!("DELETE me/follows/{}", bo.id()), Value::Null).await.status,
        204
    );
    assert_eq!(read(&picas, &ana, "me/follows").await, json!({"players": []}));
}

async fn lists_are_limited_exported_and_deleted(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo) = (picas.guest("Ana").await, picas.guest("Bo").await);
    let ids: Vec<_> = (0..200).map(|number| format!("{number:022}")).collect();
    let rows: Vec<_> = ids.iter().map(|id| format!("('{id}', 'Cy', 0, 1)")).collect();
    picas.database().execute(&format!(
        "INSERT INTO players (id, name, created_at, played) VALUES {}; \
         INSERT INTO follows SELECT '{ana}', id FROM players WHERE name = 'Cy'; \
         UPDATE players SET blocks = '{}' WHERE id = '{ana}'",
        rows.join(","),
        json!(ids),
        ana = ana.id(),
    ));
    for list in ["follows", "blocks"] {
        let add = async |id: &str| {
            picas.call(&ana.token, &format!("POST me/{list}"), json!({"player": id})).await
        };
        assert_eq!(add(bo.id()).await.problem(409), "list_full");
        assert_eq!(add(UNKNOWN_ID).await.problem(404), "no_such_player");
        assert_eq!(add(ana.id()).await.problem(400), "bad_request");
        assert_eq!(read(&picas, &ana, "me/export").await[list].as_array().unwrap().len(), 200);
    }
    add(&picas, "follows", &bo, &ana).await;
    picas
        .call(&ana.token, "POST daily/2024-12-27/guesses", json!({"index": 0, "digits": "0123"}))
        .await
        .json(200);
    assert_eq!(picas.call(&ana.token, "POST me/delete", json!({})).await.status, 204);
    assert_eq!(read(&picas, &bo, "me/follows").await, json!({"players": []}));
    if shape != Shape::Embedded {
        let left = "SELECT (SELECT count(*) FROM follows) + (SELECT count(*) FROM daily_plays) + (SELECT count(blocks) FROM players)";
        assert_eq!(picas.database().query(left).trim(), "0");
    }
}

#[tokio::test]
async fn what_needs_a_database_says_so_where_there_is_none() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let ana = picas.guest("Ana").await;
    for route in ["daily/2024-12-27", "me/follows", "me/blocks", "me/progress", "players?name=a"] {
        assert_eq!(
            picas.call(&ana.token, &format!("GET {route}"), Value::Null).await.problem(501),
            "no_database"
        );
    }
}

async fn a_guests_lists_go_with_them_into_an_account(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (guest, ana) = (picas.guest("Ana").await, picas.account("Ana").await);
    let (bo, cy) = (picas.guest("Bo").await, picas.guest("Cy").await);
    for (list, other) in [("follows", &bo), ("follows", &ana), ("blocks", &cy)] {
        add(&picas, list, &guest, other).await;
    }
    picas
        .post("tokens", json!({"name": "Ana", "password": PASSWORD, "guest_token": guest.token}))
        .await
        .json(201);
    assert_eq!(
        read(&picas, &ana, "me/follows").await["players"],
        json!([{"player": bo.player, "status": "offline"}])
    );
    assert_eq!(read(&picas, &ana, "me/blocks").await["players"], json!([{"player": cy.player}]));
}
