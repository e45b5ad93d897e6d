//! Making, listing, withdrawing and accepting offers.

use std::collections::BTreeSet;

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape, TOKEN_SECRET};
use picas_harness::http::{Response, request};
use picas_harness::player::command::{accept, offer, private_offer};
use picas_harness::player::{Duel, all_terms, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_public_offer_is_listed_and_a_private_one_is_only_found_by_its_id,
    the_same_offer_has_the_same_id_until_it_is_cancelled,
    offers_are_refused_with_the_documented_codes,
    accepting_starts_one_match_and_withdraws_both_players_other_offers,
    an_offer_leaves_the_list_with_its_owner_and_returns_with_them,
    the_list_has_100_offers_a_page,
    who_moves_first_is_drawn,
);

/// Waits until the list holds these offers and no other, and returns it.
async fn listed(picas: &Deployment, ids: &[&str]) -> Value {
    eventually(&format!("the list to be {ids:?}"), async || {
        let list = picas.get("offers").await.json(200);
        let offers = list["offers"].as_array().unwrap();
        let has = |id: &&str| offers.iter().any(|offer| offer["id"] == *id);
        (offers.len() == ids.len() && ids.iter().all(has)).then_some(list)
    })
    .await
}

async fn a_public_offer_is_listed_and_a_private_one_is_only_found_by_its_id(shape: Shape) {
    let picas = Deployment::start(shape).await;
    assert_eq!(picas.get("offers").await.json(200), json!({"offers": [], "total": 0}));
    let mut ana = picas.player("Ana", 0).await;
    let private = ana.make_offer(private_offer(&terms())).await;
    let public = ana.make_offer(offer(&terms())).await;

    let player = ana.guest().player;
    let shown = |id: &str, private| json!({"id": id, "player": player, "terms": terms(), "private": private});
    assert_eq!(
        listed(&picas, &[&public]).await,
        json!({"offers": [shown(&public, false)], "total": 1})
    );
    assert_eq!(picas.get(&format!("offers/{public}")).await.json(200), shown(&public, false));
    assert_eq!(picas.get(&format!("offers/{private}")).await.json(200), shown(&private, true));

    let own = picas.connect(&ana.guest(), 1).await.welcome["offers"].take();
    let own = own.as_array().unwrap();
    assert!(own.len() == 2 && own.contains(&shown(&private, true)), "{own:?}");
}

async fn the_same_offer_has_the_same_id_until_it_is_cancelled(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let mut other_tab = picas.connect(&ana.guest(), 1).await;
    let id = ana.make_offer(offer(&terms())).await;
    assert_eq!(ana.make_offer(offer(&terms())).await, id);
    assert_eq!(other_tab.make_offer(offer(&terms())).await, id);

    let cancel = json!({"type": "cancel", "offer": id});
    bo.ok(cancel.clone()).await;
    listed(&picas, &[&id]).await;
    for _ in 0..2 {
        assert_eq!(ana.ok(cancel.clone()).await, json!({"type": "ok"}));
    }
    for gone in [UNKNOWN_ID, "no id"] {
        ana.ok(json!({"type": "cancel", "offer": gone})).await;
    }
    bo.refused(accept(&id), "offer_gone").await;
    listed(&picas, &[]).await;
    picas.get(&format!("offers/{id}")).await.problem(404);
}

async fn offers_are_refused_with_the_documented_codes(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    for (field, value, code) in [
        ("length", json!(3), "invalid_terms"),
        ("length", json!(6), "invalid_terms"),
        ("format", json!("colours"), "invalid_terms"),
        ("clock_ms", json!(4_999), "invalid_terms"),
        ("clock_ms", json!(3_600_001), "invalid_terms"),
        ("clock_ms", json!(-1), "invalid_terms"),
        ("length", json!("5"), "bad_message"),
        ("repeats", json!(null), "bad_message"),
        ("rated", json!(true), "account_required"),
    ] {
        let mut terms = terms();
        terms[field] = value;
        ana.refused(offer(&terms), code).await;
    }

    let mut ids = Vec::new();
    for terms in &all_terms()[..5] {
        ids.push(ana.make_offer(offer(terms)).await);
    }
    ana.refused(offer(&all_terms()[5]), "too_many_offers").await;
    assert_eq!(ana.make_offer(offer(&all_terms()[0])).await, ids[0]);
    ana.refused(accept(&ids[0]), "own_offer").await;
    for gone in [UNKNOWN_ID, ""] {
        ana.refused(accept(gone), "offer_gone").await;
    }

    let mut duel = Duel::choosing(&picas, terms()).await;
    for seated in [&mut duel.a, &mut duel.b] {
        seated.refused(offer(&terms()), "already_playing").await;
        seated.refused(accept(&ids[0]), "already_playing").await;
    }
    duel.a.ok(duel.command("resign")).await;
    duel.both("ended").await;
    duel.a.ok(accept(&ids[0])).await;
    duel.b.ok(offer(&terms())).await;
}

async fn accepting_starts_one_match_and_withdraws_both_players_other_offers(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let mut cy = picas.player("Cy", 0).await;
    let mut other_tab = picas.connect(&ana.guest(), 1).await;
    let taken = ana.make_offer(offer(&terms())).await;
    let anas =
        ana.make_offer(json!({"type": "offer", "terms": all_terms()[0], "private": true})).await;
    let bos = bo.make_offer(offer(&terms())).await;
    let cys = cy.make_offer(offer(&terms())).await;

    let ok = bo.ok(accept(&taken)).await;
    let id = ok["match"].as_str().unwrap();
    assert_eq!(bo.ok(accept(&taken)).await, ok);
    for socket in [&mut ana, &mut other_tab, &mut bo] {
        let view = socket.view(id).await;
        let seat = usize::from(view["you"] == 1);
        assert_eq!(view["seats"][seat]["player"], socket.guest().player);
    }
    listed(&picas, &[&cys]).await;

    ana.ok(json!({"type": "resign", "match": id})).await;
    for withdrawn in [&taken, &anas, &bos] {
        cy.refused(accept(withdrawn), "offer_gone").await;
    }
}

async fn an_offer_leaves_the_list_with_its_owner_and_returns_with_them(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let private = ana.make_offer(private_offer(&terms())).await;
    let public = ana.make_offer(offer(&terms())).await;
    listed(&picas, &[&public]).await;

    ana.close().await;
    assert_eq!(listed(&picas, &[]).await["total"], 0);
    bo.refused(accept(&public), "owner_away").await;
    bo.refused(accept(&private), "owner_away").await;

    let mut ana = picas.connect(&ana.guest(), 1).await;
    listed(&picas, &[&public]).await;
    let ok = bo.ok(accept(&private)).await;
    ana.view(ok["match"].as_str().unwrap()).await;
}

async fn the_list_has_100_offers_a_page(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut owners, mut made) = (Vec::new(), Vec::new());
    for node in 0..21 {
        let mut owner = picas.player("Ana", node).await;
        for terms in &all_terms()[..5] {
            made.push(owner.make_offer(offer(terms)).await);
        }
        owners.push(owner);
    }
    let mut shown = Vec::new();
    for (route, length) in [("offers", 100), ("offers?page=2", 5), ("offers?page=3", 0)] {
        let page = eventually("all 105 offers", async || {
            Some(picas.get(route).await.json(200)).filter(|page| page["total"] == 105)
        })
        .await;
        let offers = page["offers"].as_array().unwrap();
        assert_eq!(offers.len(), length);
        shown.extend(offers.iter().map(|offer| offer["id"].as_str().unwrap().to_owned()));
    }
    made.sort();
    shown.sort();
    assert_eq!(shown, made);
}

async fn who_moves_first_is_drawn(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut has_moved_first = [false; 2];
    // A fair draw fails this once in 2^39 runs.
    for _ in 0..40 {
        has_moved_first[Duel::choosing(&picas, terms()).await.node_a] = true;
        if has_moved_first == [true; 2] {
            return;
        }
    }
    panic!("of owner and accepter, only one ever moved first: {has_moved_first:?}");
}

#[tokio::test]
async fn deployments_with_different_key_prefixes_share_a_redis_and_nothing_else() {
    let one = DeploymentBuilder::new(Shape::ServeOnRedis).with("key-prefix", "one").start().await;
    let url = one.redis().url();
    let other =
        DeploymentBuilder::new(Shape::Embedded).with("redis", &url).with("key-prefix", "other");
    let other = other.with("token-secret", TOKEN_SECRET).start().await;
    let mut ana = one.player("Ana", 0).await;
    let id = ana.make_offer(offer(&terms())).await;
    listed(&one, &[&id]).await;
    other.player("Bo", 0).await.refused(accept(&id), "offer_gone").await;

    let keys: Vec<Vec<String>> = one.redis().on_primaries(&["KEYS", "*"]);
    let prefixes: BTreeSet<_> = keys[0].iter().map(|key| key.split(':').next().unwrap()).collect();
    assert_eq!(prefixes, ["one", "other"].into());
}

#[tokio::test]
async fn a_list_is_compressed_and_is_not_sent_again_while_it_is_unchanged() {
    let picas = Deployment::start(Shape::Embedded).await;
    let fetch = async |header: &str, value: &str| {
        Response::fetch(request("GET", &picas.api_url("offers")).header(header, value)).await
    };
    let empty = picas.get("offers").await;
    let unchanged = fetch("if-none-match", empty.header("etag")).await;
    assert_eq!((unchanged.status, &*unchanged.text), (304, ""));

    let mut owners = Vec::new();
    for _ in 0..12 {
        owners.push(picas.player("Ana", 0).await);
        owners.last_mut().unwrap().make_offer(offer(&terms())).await;
    }
    let is_full = |list: &Response| list.status == 200 && list.json(200)["total"] == 12;
    let changed = async || Some(fetch("if-none-match", empty.header("etag")).await).filter(is_full);
    let full = eventually("the new list", changed).await;
    let compressed = fetch("accept-encoding", "gzip, br").await;
    assert_eq!(
        (compressed.header("content-encoding"), compressed.header("etag")),
        ("gzip", full.header("etag"))
    );
    let length = |answer: &Response| answer.header("content-length").parse::<usize>().unwrap();
    assert!(length(&compressed) < length(&full) / 2);
}
