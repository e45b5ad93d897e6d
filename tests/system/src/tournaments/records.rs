//! What is kept of a tournament: its files, its archive, profiles and the feed.

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{guess_once_each, rated};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use super::{Hosted, arena, points, swiss, with};

on_both_shapes!(a_rated_tournament_is_in_the_feed_and_on_profiles);

async fn a_rated_tournament_is_in_the_feed_and_on_profiles(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo) = (picas.account("Ana").await, picas.account("Bo").await);
    let mut players = [picas.connect(&ana, 0).await, picas.connect(&bo, 1).await];
    let swiss = Hosted::by(&picas, ana, with(swiss(1, 1), "terms", rated())).await;
    picas.player("Guest", 0).await.refused(swiss.command("join"), "account_required").await;
    for player in &mut players {
        player.ok(swiss.command("join")).await;
    }
    swiss.start(&picas).await;
    let id = swiss.next_match(&mut players[0]).await["id"].as_str().unwrap().to_owned();
    guess_once_each(players.each_mut(), &id).await;
    players[0].ok(json!({"type": "resign", "match": id})).await;
    assert!(picas.record(&id).await["ratings"].is_array());
    assert_eq!(
        picas.profile(&bo).await["ladder"]["positional"]["rivals"],
        0,
        "his rival is the host"
    );
    let feed = picas.call(OPERATOR_KEY, "GET operator/results", Value::Null).await.json(200);
    assert_eq!(feed["results"][0]["tournament"], swiss.id);

    let route = format!("players/{}/tournaments", bo.id());
    let placing = async || picas.get(&route).await.json(200)["tournaments"].get(0).cloned();
    let placing = eventually("the archive", placing).await;
    assert_eq!([&placing["tournament"], &placing["name"]], [&swiss.id, "4º B"]);
    assert_eq!([&placing["rank"], &placing["players"], &placing["points"]], [1, 2, 1]);
    let export = picas.call(&bo.token, "GET me/export", Value::Null).await.json(200);
    assert_eq!(export["tournaments"], json!([placing]));
}

#[tokio::test]
async fn a_host_cannot_cancel_their_way_out_of_a_rated_match() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let (ana, bo) = (picas.account("Ana").await, picas.account("Bo").await);
    let mut players = [picas.connect(&ana, 0).await, picas.connect(&bo, 1).await];
    let arena = Hosted::by(&picas, ana, with(arena(), "terms", rated())).await;
    for player in &mut players {
        player.ok(arena.command("join")).await;
    }
    arena.start(&picas).await;
    let id = arena.next_match(&mut players[0]).await["id"].take();
    arena.manage(&picas, "cancel", json!({})).await.json(200);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    players[0].ok(json!({"type": "resign", "match": id})).await;
    arena.until(&picas, "/standings", |page| points(page) == [("Bo", 1), ("Ana", 0)]).await;
}

#[tokio::test]
async fn the_archive_outlasts_the_store_and_follows_a_deletion() {
    let mut picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let swiss = Hosted::create(&picas, swiss(1, 1)).await;
    let [mut ana, bo] = swiss.fill(&picas, ["Ana", "Bonifacio"]).await;
    swiss.start(&picas).await;
    let id = swiss.lose_next(&mut ana).await;
    let route = format!("players/{}/tournaments", bo.guest().id());
    eventually("the archive", async || {
        picas.get(&route).await.json(200)["tournaments"].get(0).cloned()
    })
    .await;
    let inspect = async |picas: &Deployment, place: &str| {
        let (code, process) =
            picas.tool(&["inspect", &format!("https://example.com/t/{}", swiss.id)]).await;
        let text = process.stdout();
        let has_all = [place, "round 1", &format!("match {id}: resigned"), "Ana"]
            .map(|part| text.contains(part));
        assert_eq!((code, has_all), (Some(0), [true; 4]), "{text}{}", process.log());
    };
    inspect(&picas, "in shard").await;

    assert_eq!(picas.call(&bo.guest().token, "POST me/delete", json!({})).await.status, 204);
    let expected = [("Deleted player", 1), ("Ana", 0)];
    swiss.until(&picas, "/standings", |page| points(page) == expected).await;
    picas.node_mut("lobby", 0).kill().await;
    picas.redis().on_primaries::<()>(&["FLUSHALL"]);
    picas.node_mut("lobby", 0).restart().await;
    let overview = format!("tournaments/{}/overview", swiss.id);
    let read = async || Some(picas.get(&overview).await).filter(|answer| answer.status == 200);
    let overview = eventually("the archived tournament", read).await.json(200);
    assert_eq!(
        (points(&overview), &overview["tournament"]["host"]["name"]),
        (expected.into(), &json!("Host"))
    );
    inspect(&picas, "in PostgreSQL").await;
}

#[tokio::test]
async fn names_stay_text_in_a_spreadsheet() {
    let picas = Deployment::start(Shape::Embedded).await;
    let swiss = Hosted::create(&picas, swiss(1, 1)).await;
    let names = ["=1+1", "Íñigo \"Ñ\", jr;", "007", "True"];
    let mut players = swiss.fill(&picas, names).await;
    let file = picas.get(&format!("tournaments/{}/standings.csv", swiss.id)).await;
    assert!(file.header("content-disposition").contains("standings.csv"));
    let lines: Vec<_> = file.text.trim_start_matches('\u{FEFF}').split("\r\n").collect();
    assert!(lines[0].starts_with(r#""rank","name","points""#), "{}", lines[0]);
    let starts =
        [r#"1,"'=1+1",0,"#, r#"2,"Íñigo ""Ñ"", jr;",0,"#, r#"3,"'007",0,"#, r#"4,"'True",0,"#];
    assert!(
        lines[1..].iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{lines:?}"
    );

    swiss.start(&picas).await;
    let id = swiss.lose_next(&mut players[0]).await;
    swiss.until(&picas, "", |tournament| tournament["live_matches"] == 1).await;
    let file = picas.get(&format!("tournaments/{}/matches.csv?semicolons=true", swiss.id)).await;
    let row = file.text.lines().find(|line| line.contains(&id)).unwrap();
    assert!(
        row.starts_with("1;") && row.contains(r#";"'=1+1";"#) && row.contains(r#";"resigned";1;"#),
        "{row}"
    );
    assert_eq!(file.text.lines().count(), 3);
}
