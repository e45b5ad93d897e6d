//! The one test that takes over a minute. Its module sorts first, so the rest run meanwhile.

use std::time::{Duration, Instant};

use picas_system_tests::eventually;
use serde_json::json;

use crate::deployment::{Deployment, Shape};
use crate::duel::terms;
use crate::offers::{accept, make, offer};

#[tokio::test]
async fn a_public_offer_waits_a_minute_for_its_owner_and_a_private_one_longer() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let private = make(&mut ana, json!({"type": "offer", "terms": terms(), "private": true})).await;
    let public = make(&mut ana, offer(&terms())).await;
    let left = Instant::now();
    ana.close().await;

    tokio::time::sleep(Duration::from_secs(55)).await;
    eventually("the public offer to go", async || {
        (bo.call(accept(&public)).await["code"] == "offer_gone").then_some(())
    })
    .await;
    assert!(left.elapsed() >= Duration::from_secs(60));

    let _ana = picas.connect(&ana.guest(), 0).await;
    bo.refused(accept(&public), "offer_gone").await;
    bo.ok(accept(&private)).await;
}
