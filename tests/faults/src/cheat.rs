//! Clients that try to earn time. Each is on turn, and never guesses.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use picas_protocol::{Command, Digits, MatchId, MatchResult, Reason, close};
use picas_system_tests::{Peer, Process, Signal, raw_socket, within};
use serde_json::json;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message as Frame;

use crate::deployment::{Deployment, Plan, Servers};
use crate::player::Player;
use crate::table::{Habit, SHORT_CLOCK, Table, prompt};

/// Longer than the clock, which must therefore be what ends each match.
const GRACE: Duration = Duration::from_secs(20);

/// What a drained player is given to come back in.
const DRAIN_ALLOWANCE: Duration = Duration::from_secs(1);

/// Some twenty changes of socket fit in one clock.
const FLAP: Duration = Duration::from_millis(120);
const SOCKETS_HELD: usize = 4;

/// Their answers are more than the kernel's buffers hold.
const UNREAD_COMMANDS: usize = 3000;
const UNREAD_COMMAND_BYTES: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cheat {
    Flapping,
    /// Asks for views as fast as it can, in the hope of a stall that is given back.
    Flooding,
    NotReading,
    SeveralSockets,
    StayingAwayAfterADrain,
}

/// How long each outlasted their clock and any allowance.
pub async fn try_each(servers: &Servers) -> Vec<(Cheat, Duration)> {
    use Cheat::*;
    let start =
        |is_limited| Deployment::start(servers, Plan { is_limited, ..Plan::with_grace(GRACE) });
    let (mut public, exempt) = tokio::join!(start(true), start(false));
    public.add("presence").await;
    let (_, mut spare) = public.nodes.pop().unwrap();
    let cheats = [
        (Flapping, &public, None),
        (Flooding, &public, None),
        // The limits would close this socket for flooding before its buffers were full.
        (NotReading, &exempt, None),
        (SeveralSockets, &public, None),
        (StayingAwayAfterADrain, &public, Some(&mut spare)),
    ];
    let attempts = cheats.map(async |(how, picas, spare)| (how, attempt(picas, how, spare).await));
    let gains = join_all(attempts).await;
    let hits: f64 = public.metric("presence", "picas_limit_hits_total").await.iter().sum();
    assert!(hits > 0.0, "the flood met no limit");
    gains
}

async fn attempt(picas: &Deployment, how: Cheat, spare: Option<&mut Process>) -> Duration {
    let (api, urls) = (picas.api(), picas.socket_urls());
    let arrive = |home| Player::arrive(&api, &urls, home);
    let table = Table::of(tokio::join!(arrive(0), arrive(1)).into(), Habit::Idles);
    let [cheat, rival] = &table.players;
    let id = within("a match", table.pair(SHORT_CLOCK)).await.expect("a match");
    let digits = |text: &str| Digits(text.into());
    for player in &table.players {
        player
            .call(Command::Ready { r#match: id.to_string(), secret: digits("11234") })
            .await
            .unwrap();
    }
    let rival_is_first =
        rival.until(|it| it.accounts.get(&id).map(|it| it.view.you == Some(it.view.first)));
    if within("a view", rival_is_first).await {
        rival
            .call(Command::Guess { r#match: id.to_string(), index: 0, digits: digits("55555") })
            .await
            .unwrap();
    }
    let turn = within("the turn", cheat.until(|it| prompt(it, id, 1))).await.expect("a live match");
    cheat.leave();

    let what = format!("{how:?} to lose");
    let ended = tokio::select! {
        ended = within(&what, rival.until(|it| it.accounts[&id].ended)) => ended,
        () = misbehave(how, id, &urls, &cheat.token, spare) => unreachable!("a cheat never gives up"),
    };
    let view = rival.journal.borrow().accounts[&id].view.clone();
    assert_eq!(
        view.result,
        Some(MatchResult { winner: view.you, reason: Reason::Timeout }),
        "{how:?}"
    );
    let allowance =
        if how == Cheat::StayingAwayAfterADrain { DRAIN_ALLOWANCE } else { Duration::ZERO };
    ended - (turn.seen + Duration::from_millis(turn.clock_ms) + allowance)
}

async fn misbehave(
    how: Cheat,
    id: MatchId,
    urls: &[String],
    token: &str,
    spare: Option<&mut Process>,
) {
    let hello = json!({"type": "hello", "token": token});
    let mut held = VecDeque::new();
    match how {
        Cheat::Flapping | Cheat::SeveralSockets => {
            // Twice to one node and then to the other, since those take different paths.
            for url in urls.iter().flat_map(|url| [url, url]).cycle() {
                held.push_front(Peer::open(url).await);
                held[0].send(hello.clone());
                sleep(FLAP).await;
                held.truncate(if how == Cheat::Flapping { 0 } else { SOCKETS_HELD });
                sleep(FLAP).await;
            }
        }
        Cheat::Flooding => loop {
            let (mut sender, answers) = raw_socket(&urls[0]).await.split();
            let watch = json!({"type": "watch", "match": id}).to_string();
            let flood = async {
                let mut command = hello.to_string();
                while sender.send(Frame::text(command)).await.is_ok() {
                    command = watch.clone();
                    tokio::task::yield_now().await;
                }
            };
            tokio::join!(flood, answers.count());
            sleep(FLAP).await;
        },
        Cheat::NotReading => {
            let mut socket = raw_socket(&urls[0]).await;
            // The refusal quotes the unknown type.
            let bulky = json!({"type": "x".repeat(UNREAD_COMMAND_BYTES)});
            for command in [&hello].into_iter().chain([&bulky; UNREAD_COMMANDS]) {
                if socket.send(Frame::text(command.to_string())).await.is_err() {
                    break;
                }
            }
            std::future::pending().await
        }
        Cheat::StayingAwayAfterADrain => {
            let node = spare.expect("a node to drain");
            let mut peer = Peer::open(&node.socket_url()).await;
            peer.hello(token).await;
            peer.expect("match").await;
            node.signal(Signal::SIGTERM);
            assert_eq!(peer.close_code().await, Some(close::RECONNECT));
            std::future::pending().await
        }
    }
}
