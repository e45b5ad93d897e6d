//! Clients that try to earn time. Each is awaited, and never moves.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use picas_history::Stalls;
use picas_protocol::{Command, Digits, Format, MatchId, MatchResult, Reason, Terms, close};
use picas_system_tests::{Peer, Process, Signal, raw_socket, within};
use serde_json::json;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message as Frame;

use crate::deployment::{Deployment, Plan, Servers};
use crate::state::Prompt;
use crate::table::{Behaviour, SHORT_CLOCK, Table};
use crate::windows::Windows;

/// Longer than the clock, which must therefore be what ends each match.
const GRACE: Duration = Duration::from_secs(20);

/// What a drained player is given to come back in.
const DRAIN_ALLOWANCE: Duration = Duration::from_secs(2);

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
    /// Is shown the match on one node, only then closes its socket on the other, and so on.
    ChangingNodes,
    StayingAwayAfterADrain,
    /// Closes its socket as it accepts the offer, so that it is never shown the match.
    AcceptingAndClosing,
}

/// How long a cheat outlasted their clock and any allowance.
#[derive(Debug)]
pub struct Gain {
    pub cheat: Cheat,
    pub total: Duration,
    /// Less the time in which a process was measured not to run, which is rightly given back.
    pub beyond_stalls: Duration,
}

pub async fn try_each(servers: &Servers) -> Vec<Gain> {
    use Cheat::*;
    let start =
        |is_limited| Deployment::start(servers, Plan { is_limited, ..Plan::with_grace(GRACE) });
    let (mut public, exempt) = tokio::join!(start(true), start(false));
    public.add("spare").await;
    let (_, mut spare) = public.nodes.pop().unwrap();
    let cheats = [
        (Flapping, &public, None),
        (Flooding, &public, None),
        // The limits would close this socket for flooding before its buffers were full.
        (NotReading, &exempt, None),
        (SeveralSockets, &public, None),
        (ChangingNodes, &public, None),
        (StayingAwayAfterADrain, &public, Some(&mut spare)),
        (AcceptingAndClosing, &public, None),
    ];
    let attempts = cheats.map(|(how, picas, spare)| Box::pin(attempt(picas, how, spare)));
    let gains = join_all(attempts).await;
    let hits: f64 = public.metric("presence", "picas_limit_hits_total").await.iter().sum();
    assert!(hits > 0.0, "the flood met no limit");
    gains
}

async fn attempt(picas: &Deployment, how: Cheat, spare: Option<&mut Process>) -> Gain {
    let (urls, own_stalls) = (picas.socket_urls(), Stalls::of_this_thread());
    let table = Table::lay(&picas.api(), &urls, 0, Behaviour::Idles).await;
    let [cheat, rival] = &table.players;
    let (id, turn) = match how {
        Cheat::AcceptingAndClosing => accept_and_close(&table, &urls[0]).await,
        _ => play_until_the_cheats_turn(&table).await,
    };
    cheat.leave();

    let what = format!("{how:?} to lose");
    let ended = tokio::select! {
        ended = within(&what, rival.until(|state| state.matches[&id].ended)) => ended,
        () = misbehave(how, id, &urls, &cheat.token, spare) => unreachable!("a cheat never gives up"),
    };
    let view = rival.state.borrow().matches[&id].view.clone();
    assert_eq!(
        view.result,
        Some(MatchResult { winner: view.you, reason: Reason::Timeout }),
        "{how:?}"
    );
    let allowance =
        if how == Cheat::StayingAwayAfterADrain { DRAIN_ALLOWANCE } else { Duration::ZERO };
    let allowed = Duration::from_millis(turn.clock_ms) + allowance;
    let mut windows = Windows::default();
    windows.add_stalls(picas, &own_stalls, turn.seen);
    Gain {
        cheat: how,
        total: ended - (turn.seen + allowed),
        beyond_stalls: windows.time_without_fault(id, turn.seen..ended).saturating_sub(allowed),
    }
}

/// The cheat's turn is that of their secret, which began when the rival was shown the match.
async fn accept_and_close(table: &Table, url: &str) -> (MatchId, Prompt) {
    let [cheat, rival] = &table.players;
    cheat.leave();
    let (clock_ms, format) = (SHORT_CLOCK.as_millis() as i64, Format::Positional);
    let terms = Terms { length: 5, repeats: true, format, clock_ms, rated: false };
    let offer = rival.call(Command::Offer { terms, private: true }).await.unwrap().offer;
    let mut peer = Peer::open(url).await;
    peer.hello(&cheat.token).await;
    peer.ask(json!({"type": "accept", "offer": offer}));
    peer.close().await;

    let shown =
        rival.until(|state| state.matches.iter().find_map(|(id, side)| Some((*id, side.prompt?))));
    let (id, turn) = within("a match", shown).await;
    let ready = Command::Ready { r#match: id.to_string(), secret: Digits("11234".into()) };
    rival.call(ready).await.unwrap();
    (id, turn)
}

async fn play_until_the_cheats_turn(table: &Table) -> (MatchId, Prompt) {
    let [cheat, rival] = &table.players;
    let id = within("a match", table.pair(SHORT_CLOCK)).await.expect("a match");
    let digits = |text: &str| Digits(text.into());
    for player in &table.players {
        player
            .call(Command::Ready { r#match: id.to_string(), secret: digits("11234") })
            .await
            .unwrap();
    }
    let rival_is_first = rival
        .until(|state| state.matches.get(&id).map(|side| side.view.you == Some(side.view.first)));
    if within("a view", rival_is_first).await {
        rival
            .call(Command::Guess { r#match: id.to_string(), index: 0, digits: digits("55555") })
            .await
            .unwrap();
    }
    let turn = within("the turn", cheat.until(|state| state.prompt(id, 1))).await;
    (id, turn.expect("a live match"))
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
        Cheat::ChangingNodes => {
            for url in urls.iter().cycle() {
                held.push_front(Peer::open(url).await);
                held[0].hello(token).await;
                // Once the match has ended no view comes, and the rival ends the attempt.
                held[0].expect("match").await;
                held.truncate(1);
                sleep(FLAP).await;
            }
        }
        Cheat::AcceptingAndClosing => std::future::pending().await,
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
