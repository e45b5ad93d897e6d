//! The pause from public pairing.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::player::terms;
use picas_harness::wait::eventually;
use serde_json::json;

on_both_shapes!(walking_out_on_strangers_earns_a_pause);

async fn walking_out_on_strangers_earns_a_pause(shape: Shape) {
    let picas = DeploymentBuilder::new(shape).with("grace", "300ms").start().await;
    let (mut ana, bo) = (picas.player("Ana", 0).await, picas.guest("Bo").await);
    let offer = |private| json!({"type": "offer", "terms": terms(), "private": private});
    for private in [true, true, false, false, false] {
        let id = ana.ok(offer(private)).await["offer"].take();
        picas.connect(&bo, 1).await.ok(json!({"type": "accept", "offer": id})).await;
        assert_eq!(ana.expect("ended").await["result"], json!({"winner": 0, "reason": "forfeit"}));
    }

    let mut bo = picas.connect(&bo, 1).await;
    let seek = json!({"type": "seek", "terms": terms()});
    let refusal = eventually("the pause", async || {
        Some(bo.call(seek.clone()).await).filter(|reply| reply["type"] == "error")
    })
    .await;
    assert_eq!(refusal["code"], "paused");
    assert!((1..=60_001).contains(&refusal["retry_after_ms"].as_u64().unwrap()), "{refusal}");
    bo.refused(offer(false), "paused").await;
    let public = ana.ok(offer(false)).await["offer"].take();
    bo.refused(json!({"type": "accept", "offer": public}), "paused").await;
    let invite = ana.ok(offer(true)).await["offer"].take();
    bo.ok(json!({"type": "accept", "offer": invite})).await;
}
