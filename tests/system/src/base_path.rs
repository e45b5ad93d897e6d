//! A deployment under `--base-path`.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::get;
use picas_harness::player::{Duel, terms};
use picas_harness::process::ProcessBuilder;

on_both_shapes!(everything_is_under_the_prefix);

async fn everything_is_under_the_prefix(shape: Shape) {
    let picas = DeploymentBuilder::new(shape).with("base-path", "games/picas/").start().await;
    let lobby = picas.node("lobby", 0);
    let root = format!("http://{}", lobby.public_address());
    assert_eq!(lobby.url(""), format!("{root}/games/picas"));
    let duel = Duel::playing(&picas, terms()).await;

    let page = get(&lobby.url(&format!("/m/{}", duel.id))).await.text;
    assert!(page.contains(r#"og:title" content="Ana vs Bo""#), "{page}");
    assert!(page.contains(&format!(r#"og:image" content="{root}/games/picas/assets/"#)), "{page}");
    assert_eq!(page.matches("/assets/").count(), page.matches("/games/picas/assets/").count());
    assert_eq!(picas.get("openapi.json").await.json(200)["servers"][0]["url"], "/games/picas");
    for (typed, meant) in
        [("/", "/"), ("/games/picas?lang=es", "/?lang=es"), ("/games/picas//Rules/", "/rules")]
    {
        let page = get(&format!("{root}{typed}")).await;
        assert_eq!((page.status, page.url), (200, lobby.url(meant)));
    }
    for outside in ["/api/v1/lobby", "/games/picassos/", "/rules"] {
        assert_eq!(
            get(&format!("{root}{outside}")).await.json(404)["detail"],
            "Picas is under /games/picas/"
        );
    }
    assert!(lobby.metrics().await.contains(r#"route="/api/v1/guests""#));
    for node in [lobby, picas.node("presence", 0)] {
        for url in [node.url("/healthz"), format!("http://{}/healthz", node.public_address())] {
            assert_eq!(get(&url).await.text, "ready\n");
        }
    }
}

#[tokio::test]
async fn the_load_tester_finds_the_socket_under_the_prefix() {
    let serve = ProcessBuilder::from_line("serve --base-path /play").start().await;
    serve.await_ready().await;
    let options = "--matches 2 --think 10ms --warm-up 0s --duration 500ms --max-lag 1h";
    let load = ProcessBuilder::from_line(&format!("load --url {} {options}", serve.url("/")));
    let (code, load) = load.finish().await;
    assert_eq!(code, Some(0), "{}{}", load.log(), load.stdout());
    assert!(serve.metric("picas_guesses_total").await > 0.0);
}

#[tokio::test]
async fn a_socket_url_without_a_path_gets_the_prefix() {
    let serve = ProcessBuilder::from_line("serve --base-path /play --socket-url wss://ws.example/");
    let serve = serve.start().await;
    let page = get(&serve.url("/")).await.text;
    assert!(page.contains(r#"content="wss://ws.example/play/ws/v1""#), "{page}");
}
