//! A stranger's guesses at a password don't lock its owner out.

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::http::{Response, request};
use picas_harness::wait::eventually;
use serde_json::json;

/// A client that keeps the cookie that it is given, as a browser does.
#[derive(Default)]
struct Device {
    cookie: String,
}

impl Device {
    async fn post(&mut self, picas: &Deployment, route: &str, name: &str, password: &str) -> u16 {
        let request = request("POST", &picas.api_url(route))
            .header("cookie", format!("año=1; {}", self.cookie).as_bytes());
        let response =
            Response::fetch(request.json(&json!({"name": name, "password": password}))).await;
        if let Some((cookie, attributes)) = response.header("set-cookie").split_once(';') {
            assert!(
                response.status == 201 && attributes.contains("HttpOnly") && !cookie.contains(name)
            );
            self.cookie = cookie.to_owned();
        }
        response.status
    }

    async fn use_up_attempts(&mut self, picas: &Deployment, name: &str) {
        let guess =
            async || (self.post(picas, "tokens", name, "just a guess").await == 429).then_some(());
        eventually("the limit", guess).await;
    }
}

#[tokio::test]
async fn a_device_that_has_logged_in_before_still_gets_in() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let [mut phone, mut laptop, mut stranger] = [(); 3].map(|()| Device::default());
    assert_eq!(phone.post(&picas, "accounts", "Ana María", PASSWORD).await, 201);
    assert_eq!(laptop.post(&picas, "tokens", "ANA MARÍA", PASSWORD).await, 201);
    assert_eq!(phone.post(&picas, "accounts", "Her brother", PASSWORD).await, 201);

    // The stranger's cookie is for an account of their own, and so counts for nothing here.
    assert_eq!(stranger.post(&picas, "accounts", "The stranger", PASSWORD).await, 201);
    stranger.use_up_attempts(&picas, "Ana María").await;
    assert_eq!(Device::default().post(&picas, "tokens", "Ana María", PASSWORD).await, 429);
    assert_eq!(laptop.post(&picas, "tokens", "Ana María", PASSWORD).await, 201);

    // Whoever has one of her devices is limited too, and can't lock out the other.
    laptop.use_up_attempts(&picas, "Ana María").await;
    assert_eq!(phone.post(&picas, "tokens", "ana maría", PASSWORD).await, 201);
}
