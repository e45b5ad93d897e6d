//! However commands race on different nodes, a player has one live match.

use std::collections::BTreeSet;

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::command::{accept, offer};
use picas_harness::player::{Duel, Socket, terms};
use serde_json::{Value, json};

use crate::rematch::next_match;

/// Each round is one more chance of the bad interleaving.
const ROUNDS: usize = 8;

#[tokio::test]
async fn on_one_process() {
    every_race(Shape::Embedded).await;
}

#[tokio::test]
async fn on_two_of_each_service() {
    every_race(Shape::Cluster { lobbies: 2, presences: 2, matches: 2 }).await;
}

async fn every_race(shape: Shape) {
    let picas = Deployment::start(shape).await;
    for round in 0..ROUNDS {
        four_accept_one_offer(&picas).await;
        one_accepts_two_offers_from_two_tabs(&picas).await;
        two_accept_each_others_offers(&picas).await;
        both_ask_for_a_rematch(&picas).await;
        a_rematch_races_an_accept(&picas).await;
        a_seek_races_a_rematch_and_an_accept(&picas, round).await;
        two_tabs_guess_at_once(&picas).await;
    }
}

/// Sends every command before reading any reply.
async fn race<const N: usize>(runners: [(&mut Socket, Value); N]) -> Vec<Value> {
    let mut replies = Vec::new();
    for (id, socket) in runners.map(|(socket, command)| (socket.ask(command), socket)) {
        replies.push(socket.reply(id).await);
    }
    replies
}

#[track_caller]
fn assert_one_winner(replies: &[Value], losers_get: &[&str]) {
    let lost = |reply: &&Value| losers_get.iter().any(|code| reply["code"] == *code);
    assert_eq!(replies.iter().filter(|reply| reply["type"] == "ok").count(), 1, "{replies:?}");
    assert_eq!(replies.iter().filter(lost).count(), replies.len() - 1, "{replies:?}");
}

/// Checks that the lobby and the sockets agree on who is in which match, and that there is one.
async fn assert_one_match(picas: &Deployment, players: &mut [&mut Socket], old: &str) {
    let mut seats = Vec::new();
    for player in players {
        let live = picas.connect(&player.guest(), 0).await.welcome["match"].take();
        if let Some(id) = live.as_str() {
            player.view(id).await;
            seats.push(id.to_owned());
        }
        player.settle().await;
        let shown = player.received().iter().filter_map(|message| message["view"]["id"].as_str());
        let shown: BTreeSet<_> = shown.filter(|id| *id != old).collect();
        assert_eq!(shown, live.as_str().into_iter().collect());
    }
    assert!(seats.len() == 2 && seats[0] == seats[1], "{seats:?}");
}

async fn players<const N: usize>(picas: &Deployment) -> [Socket; N] {
    let mut players = Vec::new();
    for node in 0..N {
        players.push(picas.player("Ana", node).await);
    }
    players.try_into().ok().unwrap()
}

async fn four_accept_one_offer(picas: &Deployment) {
    let mut all = players::<5>(picas).await;
    let [owner, takers @ ..] = &mut all;
    let id = owner.make_offer(offer(&terms())).await;
    let replies = race(takers.each_mut().map(|taker| (taker, accept(&id)))).await;
    assert_one_winner(&replies, &["offer_gone"]);
    assert_one_match(picas, &mut all.each_mut(), "").await;
}

async fn one_accepts_two_offers_from_two_tabs(picas: &Deployment) {
    let [mut taker, mut bo, mut cy] = players(picas).await;
    let mut tab = picas.connect(&taker.guest(), 1).await;
    let (bos, cys) = (bo.make_offer(offer(&terms())).await, cy.make_offer(offer(&terms())).await);
    let replies = race([(&mut taker, accept(&bos)), (&mut tab, accept(&cys))]).await;
    assert_one_winner(&replies, &["already_playing"]);
    assert_one_match(picas, &mut [&mut taker, &mut bo, &mut cy], "").await;
}

async fn two_accept_each_others_offers(picas: &Deployment) {
    let [mut ana, mut bo] = players(picas).await;
    let (anas, bos) = (ana.make_offer(offer(&terms())).await, bo.make_offer(offer(&terms())).await);
    let replies = race([(&mut ana, accept(&bos)), (&mut bo, accept(&anas))]).await;
    assert_one_winner(&replies, &["already_playing", "offer_gone"]);
    assert_one_match(picas, &mut [&mut ana, &mut bo], "").await;
}

async fn both_ask_for_a_rematch(picas: &Deployment) {
    let mut duel = Duel::ended(picas).await;
    let rematch = duel.command("rematch");
    let replies = race([(&mut duel.a, rematch.clone()), (&mut duel.b, rematch)]).await;
    assert!(replies.iter().all(|reply| reply["type"] == "ok"), "{replies:?}");
    assert_one_match(picas, &mut [&mut duel.a, &mut duel.b], &duel.id).await;
}

async fn a_rematch_races_an_accept(picas: &Deployment) {
    let mut duel = Duel::ended(picas).await;
    let mut cy = picas.player("Cy", duel.node_a).await;
    let rematch = duel.command("rematch");
    duel.a.ok(rematch.clone()).await;
    let id = duel.a.make_offer(offer(&terms())).await;
    let replies = race([(&mut duel.b, rematch), (&mut cy, accept(&id))]).await;
    assert!(replies.iter().any(|reply| reply["type"] == "ok"), "{replies:?}");
    assert_one_match(picas, &mut [&mut duel.a, &mut duel.b, &mut cy], &duel.id).await;
    if replies[1]["type"] == "ok" {
        assert_eq!(
            next_match(&mut picas.connect(&duel.a.guest(), 0).await, &duel.id).await["id"],
            replies[1]["match"]
        );
    }
}

async fn a_seek_races_a_rematch_and_an_accept(picas: &Deployment, round: usize) {
    let mut duel = Duel::ended(picas).await;
    let [mut cy, mut di] = players(picas).await;
    let (rematch, seek) = (duel.command("rematch"), json!({"type": "seek", "terms": terms()}));
    duel.a.ok(rematch.clone()).await;
    duel.a.ok(seek.clone()).await;
    let id = duel.a.make_offer(offer(&terms())).await;
    let mut runners = [(&mut di, seek), (&mut duel.b, rematch), (&mut cy, accept(&id))];
    runners.rotate_left(round % 3);
    race(runners).await;
    assert_one_match(picas, &mut [&mut duel.a, &mut duel.b, &mut cy, &mut di], &duel.id).await;
    di.ok(json!({"type": "unseek"})).await;
}

async fn two_tabs_guess_at_once(picas: &Deployment) {
    let mut duel = Duel::playing(picas, terms()).await;
    let mut tab = picas.connect(&duel.a.guest(), duel.node_b).await;
    let (one, other) = (duel.guess(0, "01234"), duel.guess(0, "56789"));
    let replies = race([(&mut duel.a, one), (&mut tab, other)]).await;
    assert_one_winner(&replies, &["not_your_turn"]);
    let seat = &duel.b.watch(&duel.id).await["seats"][duel.seat_a];
    let winner = if replies[0]["type"] == "ok" { "01234" } else { "56789" };
    assert_eq!((&seat["row_count"], &seat["rows"][0]["digits"]), (&json!(1), &json!(winner)));
}
