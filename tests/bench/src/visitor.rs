//! What a visitor to the lobby's page is sent, while the lists are full and little changes.

use std::time::Duration;

use futures_util::future::{join, join_all};
use picas_harness::deployment::{Deployment, Shape};
use picas_harness::http::{Response, request};
use picas_harness::player::{command, terms};
use tokio::time::{Instant, sleep};

use crate::usage::print_row;

/// The routes that the page polls, and how many milliseconds it waits in between.
const POLLED: [(&str, u64); 3] = [("offers", 1_500), ("lobby", 2_000), ("matches", 3_000)];
const LISTED: usize = 50;
const LASTING: Duration = Duration::from_secs(30);

/// One offer is made this often.
const CHANGE_EVERY: Duration = Duration::from_secs(10);
const MOST_BYTES: f64 = 1000.0;

/// Returns whether the target is met.
pub async fn run() -> bool {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let offer = async || {
        let mut owner = picas.player("Ana", 0).await;
        (owner.make_offer(command::offer(&terms())).await, owner)
    };
    let mut players = Vec::new();
    for _ in 0..LISTED {
        let ((id, host), mut guest) = (offer().await, picas.player("Bo", 1).await);
        guest.ok(command::accept(&id)).await;
        players.extend([host, guest, offer().await.1]);
    }
    sleep(Duration::from_secs(3)).await;
    let changes = async {
        for _ in 0..LASTING.as_secs() / CHANGE_EVERY.as_secs() {
            sleep(CHANGE_EVERY / 2).await;
            players.push(offer().await.1);
            sleep(CHANGE_EVERY / 2).await;
        }
    };
    let polls = [true, false].map(|is_browser| {
        join_all(POLLED.map(|(route, pause)| poll(picas.api_url(route), pause, is_browser)))
    });
    let rates = join(join_all(polls), changes).await.0;
    let [sent, plain] =
        [0, 1].map(|at| rates[at].iter().sum::<usize>() as f64 / LASTING.as_secs_f64());
    println!(
        "| Bytes a second, with headers | With ETag and gzip | Without | Target |\n|---|--:|--:|---|"
    );
    print_row(
        &format!("A visitor | {sent:.0} | {plain:.0}"),
        &format!("< {MOST_BYTES}"),
        sent < MOST_BYTES,
    )
}

/// Returns how many bytes were received.
async fn poll(url: String, pause_ms: u64, is_browser: bool) -> usize {
    let (began, mut tag, mut bytes) = (Instant::now(), String::new(), 0);
    while began.elapsed() < LASTING {
        let mut asking = request("GET", &url);
        if is_browser {
            asking = asking.header("accept-encoding", "gzip").header("if-none-match", &tag);
        }
        let answer = Response::fetch(asking).await;
        assert!([200, 304].contains(&answer.status), "{answer:?}");
        tag = answer.header("etag").into();
        let headers = answer
            .headers
            .iter()
            .map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len());
        bytes += "HTTP/1.1 304 Not Modified\r\n\r\n".len()
            + headers.sum::<usize>()
            + answer.header("content-length").parse().unwrap_or(0);
        sleep(Duration::from_millis(pause_ms)).await;
    }
    bytes
}
