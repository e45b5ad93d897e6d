//! Joining, pairing, points, and who is left out.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{start_match, terms};
use serde_json::json;

use super::{Hosted, arena, points, swiss, with};
use crate::UNKNOWN_ID;

on_both_shapes!(
    two_legs_are_played_with_each_moving_first_and_then_it_ends,
    a_player_who_forfeits_is_left_out_until_they_join_again,
    a_match_against_a_bot_is_cancelled_and_one_against_a_person_leaves_the_player_out,
);

async fn two_legs_are_played_with_each_moving_first_and_then_it_ends(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let swiss = Hosted::create(&picas, swiss(5, 2)).await;
    let [mut ana, mut bo] = swiss.fill(&picas, ["Ana", "Bo"]).await;
    swiss.start(&picas).await;
    let ids = [swiss.lose_next(&mut ana).await, swiss.lose_next(&mut ana).await];
    swiss.await_end(&picas).await;

    let standings =
        swiss.until(&picas, "/standings", |page| points(page) == [("Bo", 2), ("Ana", 0)]).await;
    let top = &standings["standings"][0];
    assert_eq!([&top["rank"], &top["played"], &top["byes"], &top["second_wins"]], [1, 2, 0, 1]);
    assert!(standings["next"].is_null());
    let page = picas.get(&format!("tournaments/{}/matches", swiss.id)).await.json(200);
    let [first, second] = [0, 1].map(|leg| &page["matches"][leg]);
    assert_eq!([&first["id"], &second["id"]], [&ids[0], &ids[1]]);
    assert_eq!(first["players"][0], second["players"][1]);
    assert_eq!([&first["round"], &second["round"], &second["first"]], [1, 1, 0]);
    assert_eq!(second["result"]["reason"], "resigned");

    bo.refused(swiss.command("join"), "tournament_over").await;
    bo.ok(swiss.command("leave")).await;
    for id in [UNKNOWN_ID, "short"] {
        bo.refused(json!({"type": "join", "tournament": id}), "no_such_tournament").await;
        assert_eq!(
            picas.get(&format!("tournaments/{id}")).await.problem(404),
            "no_such_tournament"
        );
    }
    let casual = start_match(&mut ana, &mut bo, &terms()).await;
    assert!(ana.view(&casual).await.get("tournament").unwrap().is_null());
}

async fn a_player_who_forfeits_is_left_out_until_they_join_again(shape: Shape) {
    let picas = DeploymentBuilder::new(shape).with("grace", "2s").start().await;
    let arena = Hosted::create(&picas, arena()).await;
    let [mut ana, mut bo] = arena.fill(&picas, ["Ana", "Bo"]).await;
    bo.close().await;
    arena.start(&picas).await;
    let view = arena.next_match(&mut ana).await;
    let away = usize::from(view["you"] == 0);
    let ended = ana.expect("ended").await;
    assert_eq!(ended["result"]["reason"], "forfeit");
    assert!(
        ended["clocks_ms"][away].as_u64() > Some(299_000),
        "their clock never started: {ended}"
    );
    assert_eq!(arena.entry(&picas, &bo.guest(), "left_out").await["reason"], "forfeit");

    let mut bo = picas.connect(&bo.guest(), 1).await;
    bo.ok(arena.command("join")).await;
    let id = arena.next_match(&mut bo).await["id"].take();
    bo.ok(arena.command("leave")).await;
    ana.ok(json!({"type": "resign", "match": id})).await;
    let page =
        arena.until(&picas, "/standings", |page| points(page).iter().all(|row| row.1 == 1)).await;
    assert_eq!(points(&page).len(), 2, "a leaver's points stay");
    arena.entry(&picas, &bo.guest(), "left").await;
}

async fn a_match_against_a_bot_is_cancelled_and_one_against_a_person_leaves_the_player_out(
    shape: Shape,
) {
    let picas = Deployment::start(shape).await;
    let arena = Hosted::create(&picas, arena()).await;
    let [mut ana, mut bo] = arena.fill(&picas, ["Ana", "Bo"]).await;
    let practice = ana.ok(json!({"type": "practice", "terms": terms(), "level": "easy"})).await;
    let mut friend = picas.player("Friend", 0).await;
    start_match(&mut bo, &mut friend, &terms()).await;
    arena.start(&picas).await;
    assert_eq!(arena.entry(&picas, &bo.guest(), "left_out").await["reason"], "busy");
    ana.settle().await;
    assert_eq!(ana.count("ended"), 0, "the bot match goes on while there is no rival");

    let [mut cy] = arena.fill(&picas, ["Cy"]).await;
    let ended = ana.expect("ended").await;
    assert_eq!(
        (&ended["match"], &ended["result"]),
        (&practice["match"], &json!({"winner": null, "reason": "cancelled"}))
    );
    assert_eq!(arena.next_match(&mut ana).await["id"], arena.next_match(&mut cy).await["id"]);
    let page = arena.until(&picas, "/matches", |page| page["matches"][1].is_object()).await;
    assert_eq!(
        (&page["matches"][0]["unplayed"], &page["matches"][0]["round"]),
        (&json!(true), &json!(null))
    );
}

#[tokio::test]
async fn players_who_never_choose_a_secret_are_left_out_and_the_swiss_ends() {
    let picas = Deployment::start(Shape::Embedded).await;
    let plan =
        with(with(swiss(3, 1), "terms", with(terms(), "clock_ms", 5000)), "starts_in_ms", 2500);
    let swiss = Hosted::create(&picas, plan).await;
    let [ana, _bo, mut cy] = swiss.fill(&picas, ["Ana", "Bo", "Cy"]).await;
    assert_eq!(swiss.entry(&picas, &ana.guest(), "left_out").await["reason"], "no_secret");
    let entry = swiss.entry(&picas, &cy.guest(), "active").await;
    assert_eq!(
        [&entry["standing"]["rank"], &entry["standing"]["points"], &entry["standing"]["byes"]],
        [1; 3]
    );
    // While one player remains, it waits for another to come back.
    cy.ok(swiss.command("leave")).await;
    swiss.await_end(&picas).await;
}

#[tokio::test]
async fn a_match_that_the_store_loses_is_played_again() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let swiss = Hosted::create(&picas, swiss(1, 1)).await;
    let [mut ana, _bo] = swiss.fill(&picas, ["Ana", "Bo"]).await;
    swiss.start(&picas).await;
    let id = swiss.next_match(&mut ana).await["id"].take();
    let pattern = format!("*:log:{}", id.as_str().unwrap());
    let keys = picas.redis().on_primaries::<Vec<String>>(&["KEYS", &pattern]).concat();
    picas.redis().on_primaries::<i64>(&["DEL", &keys[0]]);
    ana.ask(json!({"type": "ready", "match": id, "secret": "01234"}));
    assert_eq!(ana.expect("ended").await["result"]["reason"], "aborted");
    assert_ne!(swiss.lose_next(&mut ana).await, id);
    swiss.await_end(&picas).await;
    swiss.until(&picas, "/standings", |page| points(page) == [("Bo", 1), ("Ana", 0)]).await;
}

#[tokio::test]
async fn it_survives_a_crash_of_serve_and_stands_still_under_maintenance() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let arena = Hosted::create(&picas, arena()).await;
    let [mut ana, bo] = arena.fill(&picas, ["Ana", "Bo"]).await;
    arena.start(&picas).await;
    let id = arena.next_match(&mut ana).await["id"].take();
    ana.ok(arena.command("leave")).await;
    ana.ok(json!({"type": "resign", "match": id})).await;
    arena.until(&picas, "/standings", |page| points(page)[0] == ("Bo", 1)).await;
    picas.node_mut("serve", 0).kill().await;
    picas.node_mut("serve", 0).restart().await;
    assert_eq!(arena.entry(&picas, &bo.guest(), "active").await["standing"]["points"], 1);

    let folder = picas.node("serve", 0).file("picas-data");
    let switch = async |state| {
        picas.tool(&["maintenance", state, "--data-dir", folder.to_str().unwrap()]).await.0
    };
    assert_eq!(switch("on").await, Some(0));
    let held = arena.until(&picas, "", |tournament| tournament["on_hold"] == true).await;
    picas
        .node("serve", 0)
        .await_metric("picas_tournament_stalled_seconds", |stall| stall > 2.0)
        .await;
    assert_eq!(arena.until(&picas, "", |_| true).await["countdown_ms"], held["countdown_ms"]);
    assert_eq!(switch("off").await, Some(0));
    arena
        .until(&picas, "", |now| now["countdown_ms"].as_u64() < held["countdown_ms"].as_u64())
        .await;
    picas
        .node("serve", 0)
        .await_metric("picas_tournament_stalled_seconds", |stall| stall < 1.0)
        .await;
}
