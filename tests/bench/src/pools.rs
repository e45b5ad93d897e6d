//! What one pair costs Redis, by the number of seeks that wait on other terms.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use picas_harness::servers::Redis;
use serde_json::{Value, json};
use tokio::time::{interval, sleep};

use crate::protocol::{Socket, call, send, until};
use crate::server::{Persistence, start_picas, target};
use crate::usage::redis_stat;

const WAITING: [usize; 4] = [100, 1_000, 9_000, 100_000];
const MOST_GROWTH: f64 = 1.3;

/// One process can't hold more sockets. Any further seekers leave, and their seeks stay for a minute.
const MOST_CONNECTED: usize = 9_000;

const PAIRS: u32 = 100;
const PAIR_EVERY: Duration = Duration::from_millis(50);

/// Returns whether the cost is flat.
pub async fn run() -> bool {
    println!("| Seeks waiting | Redis commands for each pair | Ratio |\n|--:|--:|--:|");
    let (mut first, mut is_flat) = (None, true);
    for waiting in WAITING {
        let commands = measure(waiting).await;
        let ratio = commands / *first.get_or_insert(commands);
        is_flat &= ratio <= MOST_GROWTH;
        println!("| {waiting} | {commands:.0} | {ratio:.2}× |");
    }
    is_flat
}

fn seek(clock_ms: usize) -> Value {
    json!({"type": "seek", "terms": {"length": 4, "repeats": true, "format": "totals", "clock_ms": clock_ms}})
}

/// The count includes all that the cluster does meanwhile, and the commands inside scripts.
async fn measure(waiting: usize) -> f64 {
    let picas = start_picas(Redis::single(), Persistence::Everysec, 1, 1).await;
    let target = target(&picas);
    let mut seeker = target.guest(0).await;
    call(&mut seeker, seek(6_000)).await;
    // The absent seekers' rows are copies of that one, each with a player and a clock of its own.
    let copy = "local seeks = 'picas:{lobby}:table:seeks' local id, row = unpack(redis.call('HGETALL', seeks)) \
        for n = 1, ARGV[1] do local copy = string.format('%022d', n) \
        redis.call('HSET', seeks, copy, (row:gsub(id, copy):gsub(':6000([,}])', ':' .. 100000 + n .. '%1'))) end return 1";
    let absent = waiting.saturating_sub(MOST_CONNECTED).to_string();
    picas.redis().on_primaries::<i64>(&["EVAL", copy, "0", &absent]);
    let arrive = async |number| {
        let mut socket = target.guest(0).await;
        call(&mut socket, seek(6_000 + number)).await;
        tokio::task::spawn_local(answer_pings(socket)).abort_handle()
    };
    let crowd = futures_util::stream::iter(1..waiting.min(MOST_CONNECTED)).map(arrive);
    let mut crowd: Vec<_> = crowd.buffer_unordered(100).collect().await;
    crowd.push(tokio::task::spawn_local(answer_pings(seeker)).abort_handle());
    sleep(Duration::from_secs(4)).await;

    let mut pairs =
        join_all((0..PAIRS).map(async |_| [target.guest(0).await, target.guest(0).await])).await;
    let commands = || redis_stat(picas.redis(), "total_commands_processed");
    let (before, mut ticks) = (commands(), interval(PAIR_EVERY));
    for [first, second] in &mut pairs {
        ticks.tick().await;
        call(first, seek(3_600_000)).await;
        send(second, seek(3_600_000)).await;
        until(second, |message| message["type"] == "match").await;
    }
    let each = (commands() - before) / f64::from(PAIRS);
    crowd.iter().for_each(|seeker| seeker.abort());
    each
}

async fn answer_pings(mut socket: Socket) {
    while let Some(Ok(_)) = socket.next().await {}
}
