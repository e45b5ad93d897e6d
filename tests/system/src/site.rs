//! The page, its link previews and its files.

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::http::{get, post};
use picas_harness::player::command::{accept, private_offer};
use picas_harness::player::terms;
use picas_harness::wait::eventually;
use serde_json::json;

#[tokio::test]
async fn a_link_previews_who_plays_and_a_name_stays_text() {
    let picas = Deployment::start(Shape::Embedded).await;
    let page = async |path: String| get(&picas.node("lobby", 0).url(&path)).await.text;
    let mut ana = picas.player(r#""><b>&{{head}}"#, 0).await;
    let escaped = "&quot;&gt;&lt;b&gt;&amp;&#123;&#123;head}}";
    let invite = ana.make_offer(private_offer(&terms())).await;
    let english = page(format!("/o/{invite}")).await;
    assert!(
        english.contains(&format!(r#"og:title" content="{escaped} challenges you to Picas""#)),
        "{english}"
    );
    let spanish = page(format!("/o/{invite}?lang=es")).await;
    assert!(spanish.contains("5 dígitos · Todos distintos · Por posición · 5 min"), "{spanish}");

    let id = picas.player("Bo", 0).await.ok(accept(&invite)).await["match"].take();
    assert!(
        page(format!("/m/{}", id.as_str().unwrap())).await.contains(&format!("{escaped} vs Bo"))
    );
    assert!(page(format!("/o/{invite}")).await.contains(r#"og:title" content="Picas""#));

    let named = english.split('"').filter(|part| part.contains("/assets/"));
    assert!(named.clone().count() > 20);
    for file in named {
        let url =
            if file.starts_with('/') { picas.node("lobby", 0).url(file) } else { file.into() };
        assert_eq!(get(&url).await.status, 200, "{file}");
    }
}

#[tokio::test]
async fn a_wrong_address_gives_people_a_page_and_programs_a_problem() {
    let picas = Deployment::start(Shape::Embedded).await;
    let url = |path: &str| picas.node("lobby", 0).url(path);
    for (typed, meant) in [
        ("/rules/", "/rules"),
        ("/RULES?lang=es", "/rules?lang=es"),
        ("/index.html", "/"),
        ("//", "/"),
        ("//M//aB/Review/", "/m/aB/review"),
    ] {
        let page = get(&url(typed)).await;
        assert_eq!((page.status, page.url), (200, url(meant)), "{typed}");
    }
    for path in ["/nothing", "/rules/more", "/m", "//example.com", "/apis", "/%00%FF"] {
        let page = get(&url(path)).await;
        assert_eq!((page.status, &page.url), (404, &url(path)));
        assert!(page.header("content-type").starts_with("text/html"), "{page:?}");
    }
    for path in ["/api", "/api/v2/offers", "/api/v1/offers/", "/ws/v2"] {
        assert_eq!(get(&url(path)).await.problem(404), "not_found");
    }
    assert_eq!(post(&url("/nothing"), &json!({})).await.problem(404), "not_found");
}

#[tokio::test]
async fn a_lobby_serves_the_files_that_another_release_left_in_the_store() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let file = async |release: &str| {
        get(&picas.node("lobby", 0).url(&format!("/assets/{release}/main.js"))).await
    };
    let key = eventually("the stored files", async || {
        picas.redis().on_primaries::<Vec<String>>(&["KEYS", "*site*"]).concat().pop()
    })
    .await;
    let (own, other) = (key.rsplit(':').next().unwrap(), "0123456789ab");
    assert_eq!(file(other).await.problem(404), "not_found");

    picas.redis().on_primaries::<i64>(&["COPY", &key, &key.replace(own, other)]);
    let borrowed = file(other).await;
    assert!(borrowed.header("cache-control").contains("immutable"));
    assert_eq!((borrowed.status, borrowed.text), (200, file(own).await.text));
}
