//! Offers whose owner has left. This takes over a minute, and the module's name sorts first so that
//! the other tests run meanwhile.

use std::time::{Duration, Instant};

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::command::{accept, offer, private_offer};
use picas_harness::player::terms;
use picas_harness::wait::eventually;

#[tokio::test]
async fn a_public_offer_waits_a_minute_for_its_owner_and_a_private_one_longer() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let private = ana.make_offer(private_offer(&terms())).await;
    let public = ana.make_offer(offer(&terms())).await;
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
