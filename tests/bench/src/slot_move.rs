//! For how long no match can start while Redis Cluster moves the lobby's slot to another primary.

use std::sync::Arc;
use std::time::{Duration, Instant};

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::player::{Duel, Socket, command, terms};
use picas_harness::servers::Redis;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::usage::print_row;

const LIVE_MATCHES: usize = 50_000;
const LONGEST_STOP: Duration = Duration::from_secs(2);

/// The default of `redis-cli --cluster-pipeline`, and the value that the docs advise.
const KEYS_AT_ONCE: [usize; 2] = [10, 10_000];

/// Returns whether the target is met with the advised setting.
pub async fn run() -> bool {
    let redis = Arc::new(Redis::cluster());
    let picas = DeploymentBuilder::new(Shape::THREE_SERVICES).on(redis.clone()).start().await;
    let duel = Duel::playing(&picas, terms()).await;
    // The slot has one record for each seated player. These are copies of a real one.
    let copy = "local seat = redis.call('GET', KEYS[1]) for n = 1, ARGV[1] do \
        redis.call('SET', 'picas:{lobby}:key:player:' .. string.format('%022d', n), seat) end return 1";
    let seat = format!("picas:{{lobby}}:key:player:{}", duel.a.guest().id());
    redis.on_owner::<i64>(&["EVAL", copy, "1", &seat, &(2 * LIVE_MATCHES).to_string()]);

    println!("| Keys moved at once | Longest time without a start, s | Target |\n|--:|--:|---|");
    let mut is_met = false;
    for keys_at_once in KEYS_AT_ONCE {
        sleep(Duration::from_secs(2)).await;
        let [mut host, mut guest] = [picas.player("Ana", 0).await, picas.player("Bo", 1).await];
        let mover = redis.clone();
        let moving = spawn_blocking(move || mover.move_slot("{lobby}", keys_at_once));
        let (mut longest, mut last) = (Duration::ZERO, Instant::now());
        while !moving.is_finished() {
            let offer = until_done(&mut host, command::private_offer(&terms())).await;
            let id = until_done(&mut guest, command::accept(offer["offer"].as_str().unwrap()))
                .await["match"]
                .take();
            until_done(&mut host, json!({"type": "resign", "match": id})).await;
            longest = longest.max(std::mem::replace(&mut last, Instant::now()).elapsed());
        }
        moving.await.unwrap();
        let cells = format!("{keys_at_once} | {:.1}", longest.as_secs_f64());
        is_met = print_row(&cells, &format!("< {LONGEST_STOP:?}"), longest < LONGEST_STOP);
    }
    is_met
}

/// Repeats a command until it is carried out.
async fn until_done(socket: &mut Socket, command: Value) -> Value {
    loop {
        let answer = socket.call(command.clone()).await;
        if answer["type"] == "ok" {
            return answer;
        }
        assert_eq!(answer["code"], "unavailable", "{answer}");
    }
}
