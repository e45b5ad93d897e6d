//! Annulling matches and refunding their losers.

use picas_harness::deployment::{DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{Credentials, beat, rated, start_match};
use serde_json::{Value, json};

use crate::UNKNOWN_ID;
use crate::moderation::{column, moderator, read};
use crate::ratings::enter;

on_both_shapes!(an_annulled_match_counts_for_nobody, victims_get_their_points_back_once);

async fn an_annulled_match_counts_for_nobody(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let ((ana, mut a), (bo, mut b)) = (enter(&picas, "Ana").await, enter(&picas, "Bo").await);
    let judge = moderator(&picas).await;
    let annul = async |id: &str| {
        picas
            .call(
                &judge.token,
                &format!("POST operator/matches/{id}/annul"),
                json!({"reason": "Arranged"}),
            )
            .await
    };
    let totals = async || {
        let profiles = [picas.profile(&ana).await, picas.profile(&bo).await];
        profiles.map(|profile| {
            let rating = ["rating", "deviation", "games"].map(|field| {
                (1e6 * profile["ratings"]["positional"][field].as_f64().unwrap()).round()
            });
            json!([profile["wins"], profile["losses"], rating])
        })
    };
    let (at_first, first) = (totals().await, beat(&mut a, &mut b, rated()).await);
    let record = picas.record(&first).await;
    let (after_first, second) = (totals().await, beat(&mut b, &mut a, rated()).await);
    for _ in 0..2 {
        let annulled = annul(&second).await.json(200);
        assert_eq!((&annulled["annulled"], &annulled["ratings"]), (&json!(true), &Value::Null));
        assert_eq!((picas.record(&second).await, totals().await), (annulled, after_first.clone()));
    }
    annul(&first).await.json(200);
    assert_eq!(totals().await, at_first);
    let score = picas
        .call(&ana.token, &format!("GET me/relations/{}", bo.id()), Value::Null)
        .await
        .json(200);
    assert_eq!([&score["wins"], &score["losses"]], [0, 0]);

    let third = start_match(&mut a, &mut b, &rated()).await;
    assert_eq!(annul(&third).await.problem(409), "match_live");
    assert_eq!(annul(UNKNOWN_ID).await.problem(404), "no_such_match");
    a.ok(json!({"type": "resign", "match": third})).await;
    picas.record(&third).await;

    let plain = read(&picas, "results").await["results"].take();
    assert_eq!(
        (column(&plain, "/id"), &plain[0]["ratings"]),
        (json!([first, second, third]), &record["ratings"])
    );
    let (mut all, mut cursor) = (Vec::new(), json!("0"));
    for _ in 0..3 {
        let page = read(
            &picas,
            &format!("results?corrections=true&limit=2&after={}", cursor.as_str().unwrap()),
        )
        .await;
        all.extend(page["results"].as_array().unwrap().clone());
        cursor = page["cursor"].clone();
    }
    let all = Value::from(all);
    assert_eq!(column(&all, "/id"), json!([first, second, second, first, third]));
    assert_eq!(
        column(&all, "/correction/reason"),
        json!([null, null, "Arranged", "Arranged", null])
    );
    let (taken_back, after) =
        (&all[3]["correction"]["rating_changes"][0], &record["ratings"][0]["after"]);
    assert!((after.as_f64().unwrap() + taken_back.as_f64().unwrap() - 1500.0).abs() < 1e-6);
    let logged = read(&picas, "audit").await["actions"][0].take();
    assert_eq!([&logged["player"], &logged["rival"]], [&ana.player, &bo.player]);
    assert_eq!(
        column(&read(&picas, &format!("players/{}", bo.id())).await["actions"], "/match"),
        json!([first, second])
    );
}

async fn victims_get_their_points_back_once(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let ((cheat, mut c), (ana, mut a), (bo, mut b)) =
        (enter(&picas, "Cheat").await, enter(&picas, "Ana").await, enter(&picas, "Bo").await);
    let rating = async |who: &Credentials| {
        picas.profile(who).await["ratings"]["positional"]["rating"].as_f64().unwrap()
    };
    let mut last = String::new();
    // This is more than one transaction refunds.
    for _ in 0..27 {
        last = beat(&mut c, &mut a, rated()).await;
    }
    picas.record(&beat(&mut b, &mut c, rated()).await).await;
    picas.record(&last).await;
    let others = [rating(&cheat).await, rating(&bo).await];
    let line = format!("POST operator/players/{}/refund", cheat.id());
    for matches in [27, 0] {
        let refund = picas.call(OPERATOR_KEY, &line, json!({"reason": "Solver"})).await.json(200);
        assert_eq!(refund, json!({"matches": matches, "has_more": false}));
        assert!((rating(&ana).await - 1500.0).abs() < 1e-6);
        assert_eq!([rating(&cheat).await, rating(&bo).await], others);
    }
    picas
        .call(
            OPERATOR_KEY,
            &format!("POST operator/matches/{last}/annul"),
            json!({"reason": "Too"}),
        )
        .await
        .json(200);
    assert!((rating(&ana).await - 1500.0).abs() < 1e-6 && rating(&cheat).await < others[0]);
    let feed = read(&picas, "results?corrections=true").await["results"].take();
    let kinds = column(&feed, "/correction/kind");
    assert_eq!(
        kinds.as_array().unwrap()[28..],
        [vec![json!("refunded"); 27], vec![json!("annulled")]].concat()
    );

    assert_eq!(feed[28]["correction"]["reason"], "Solver");
    let line = format!("POST operator/players/{}/delete", cheat.id());
    assert_eq!(picas.call(OPERATOR_KEY, &line, Value::Null).await.status, 204);
    let feed = read(&picas, "results?corrections=true").await["results"].take();
    assert_eq!(
        column(&feed, "/correction/reason").as_array().unwrap()[28..],
        [vec![json!(""); 27], vec![json!("Too")]].concat()
    );
}
