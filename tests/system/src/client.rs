//! The Rust client against real deployments.

use std::time::Duration;

use picas_client::{Api, Client, Settings, State};
use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::process::Signal;
use picas_harness::wait::within;
use picas_protocol::{Command, Digits, ErrorCode, MatchId, Reason, View};

on_both_shapes!(
    a_client_plays_through_a_restart_and_its_view_is_the_servers,
    a_client_learns_of_an_end_that_it_missed,
);

async fn until<T>(client: &Client, find: impl FnMut(&State) -> Option<T>) -> T {
    within("the client's state", client.until(find)).await.unwrap()
}

async fn call(client: &Client, command: Command) -> picas_protocol::Done {
    within("an answer", client.call(command)).await.unwrap()
}

fn guess(id: MatchId, index: u64, digits: &str) -> Command {
    Command::Guess { r#match: id.to_string(), index, digits: Digits(digits.into()) }
}

/// A match in play, and its clients with the first mover first. Both begin on presence node 0.
async fn playing(picas: &Deployment) -> (Api, MatchId, [Client; 2]) {
    let api = picas.api();
    let start = async || {
        let token = api.guest(None).await.unwrap().token;
        Client::start(Settings::new([picas.socket_url(0), picas.socket_url(1)], token))
    };
    let mut clients = [start().await, start().await];
    let terms = serde_json::from_value(terms()).unwrap();
    let offer = call(&clients[0], Command::Offer { terms, private: true }).await.offer.unwrap();
    assert_eq!(api.offer(offer).await.unwrap().terms, terms);
    let id = call(&clients[1], Command::Accept { offer: offer.to_string() }).await.r#match.unwrap();
    assert_eq!(api.offer(offer).await.unwrap_err().code(), Some(ErrorCode::OfferGone));

    until(&clients[1], |state| state.live().map(drop)).await;
    let view = until(&clients[0], |state| state.live().cloned()).await;
    clients.rotate_left(usize::from(view.you != Some(view.first)));
    for (client, secret) in clients.iter().zip([Duel::SECRET_A, Duel::SECRET_B]) {
        call(client, Command::Ready { r#match: id.to_string(), secret: Digits(secret.into()) })
            .await;
        let view = client.read(|state| state.live().cloned()).unwrap();
        assert_eq!(view.seats[usize::from(view.you.unwrap())].secret.as_deref(), Some(secret));
    }
    (api, id, clients)
}

async fn ended(client: &Client, id: MatchId) -> View {
    let is_complete = |view: &&View| view.result.is_some();
    until(client, |state| state.view(id).filter(is_complete).cloned()).await
}

async fn a_client_plays_through_a_restart_and_its_view_is_the_servers(shape: Shape) {
    let mut picas = Deployment::start(shape).await;
    let (api, id, [a, b]) = playing(&picas).await;
    call(&a, guess(id, 0, Duel::MISS)).await;

    let presence = picas.node_mut("presence", 0);
    presence.signal(Signal::SIGTERM);
    presence.exit().await;
    tokio::join!(call(&b, guess(id, 0, Duel::MISS)), presence.restart());
    call(&a, guess(id, 1, Duel::SECRET_B)).await;

    let served = api.view(id).await.unwrap();
    assert_eq!(api.rows(id, served.first, 0).await.unwrap().rows.len(), 2);
    for client in [a, b] {
        assert_eq!(View { you: None, ..ended(&client, id).await }, served);
        assert!(client.read(|state| state.connections > 1 && state.last_match == Some(id)));
    }
}

async fn a_client_learns_of_an_end_that_it_missed(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (_, id, [a, b]) = playing(&picas).await;
    b.drop_socket(Duration::from_secs(1)).await.unwrap();
    until(&b, |state| (!state.connected).then_some(())).await;
    call(&a, Command::Resign { r#match: id.to_string() }).await;
    assert_eq!(ended(&b, id).await.result.unwrap().reason, Reason::Resigned);
    assert!(b.read(|state| state.live().is_none()));
}
