//! Calls from the host's own pages, and the settings that make the page the host's.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::{Response, get, request};
use picas_harness::process::ProcessBuilder;

#[tokio::test]
async fn only_the_allowed_origins_may_read_the_api() {
    let picas = DeploymentBuilder::new(Shape::Embedded)
        .with("allow-origin", "HTTPS://Host.example:443/,https://*.games.example")
        .start()
        .await;
    for (origin, is_allowed) in [
        ("https://host.example", true),
        ("https://es.games.example", true),
        ("http://host.example", false),
        ("https://host.example.net", false),
        ("https://badgames.example", false),
        ("null", false),
    ] {
        let send = async |method, route| {
            let request = request(method, &picas.api_url(route)).header("origin", origin);
            let asking = request
                .header("access-control-request-method", "POST")
                .header("access-control-request-headers", "authorization");
            Response::fetch(asking).await
        };
        let answers =
            [send("OPTIONS", "guests").await, send("GET", "lobby").await, send("GET", "me").await];
        for answer in &answers {
            assert_eq!(
                answer.header("access-control-allow-origin"),
                if is_allowed { origin } else { "" },
                "{answer:?}"
            );
        }
        assert_eq!(
            answers[0].header("access-control-allow-headers").contains("authorization"),
            is_allowed
        );
        assert!(
            answers[1].status == 200 && answers[1].header("vary").to_lowercase().contains("origin"),
            "{answers:?}"
        );
    }
}

#[tokio::test]
async fn the_hosts_settings_stay_text_in_the_page() {
    let picas = DeploymentBuilder::new(Shape::Embedded)
        .with("site-name", r#"<b>"Toros" & {{head}}"#)
        .with("logo", "https://cdn.example/a.png?v=1&w=2")
        .start()
        .await;
    let page = get(&picas.node("lobby", 0).url("/")).await;
    assert!(
        page.text.contains("<title>&lt;b&gt;&quot;Toros&quot; &amp; &#123;&#123;head}}</title>"),
        "{}",
        page.text
    );
    assert!(
        page.header("content-security-policy")
            .contains("img-src 'self' data: https://cdn.example;")
    );
}

#[tokio::test]
async fn a_bad_setting_is_named() {
    for (flag, value, cause) in [
        ("--link-template", "https://host.example/play", "{path}"),
        ("--link-template", "https://host.example/{page}", "the only placeholder"),
        ("--login-url", "javascript:alert(1)", "https://"),
        ("--logo", "logo.png", "begins with /"),
        ("--accent", "red", "hexadecimal"),
        ("--ladder-rivals", "11", "0..=10"),
        ("--webhook-url", "https://user:hunter2@host.example", "PICAS_WEBHOOK_SECRET"),
    ] {
        let (code, process) = ProcessBuilder::new(&["serve", flag, value]).finish().await;
        let log = process.log();
        assert!(
            code != Some(0)
                && log.contains(flag)
                && log.contains(cause)
                && !log.contains("hunter2"),
            "{log}"
        );
    }
}
