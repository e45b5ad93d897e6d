//! Clients that try to earn time. Each is on turn, and never moves.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use picas_harness::deployment::Deployment;
use picas_harness::player::{AwaitedMove, Socket, raw_socket};
use picas_harness::process::{Process, Signal};
use picas_harness::wait::within;
use picas_history::Stalls;
use picas_protocol::{Command, Digits, MatchId, MatchResult, Reason, close};
use serde_json::json;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message as Frame;

use crate::deployment::RedisServers;
use crate::pair::{Behaviour, Pair, SHORT_CLOCK, terms};
use crate::probe::StallProbes;
use crate::windows::FaultWindows;

/// This is longer than the clock, so each match must end on time and not by forfeit.
const GRACE: Duration = Duration::from_secs(20);

/// The time that a player is given to reconnect after their node has drained.
const DRAIN_ALLOWANCE: Duration = Duration::from_secs(2);

/// At this pace a cheat changes sockets about twenty times before their clock runs out.
const FLAP: Duration = Duration::from_millis(120);
const SOCKETS_HELD: usize = 4;

/// The replies to this many commands are more than the kernel's buffers hold.
const UNREAD_COMMANDS: usize = 3000;
const UNREAD_COMMAND_BYTES: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cheat {
    Flapping,
    /// Asks for views as fast as it can, to cause a stall whose time is given back.
    Flooding,
    NotReading,
    SeveralSockets,
    /// Changes nodes again and again, and closes each old socket only after the new one has been
    /// shown the match.
    ChangingNodes,
    StayingAwayAfterADrain,
    /// Closes its socket as it accepts the offer, so that it is never shown the match.
    AcceptingAndClosing,
}

/// How long a cheat outlasted their clock and any allowance.
#[derive(Debug)]
pub struct TimeEarned {
    pub cheat: Cheat,
    pub total: Duration,
    /// The same, without the time in which a process was measured not to run. That time is rightly
    /// given back.
    pub beyond_stalls: Duration,
}

pub async fn try_each(servers: &RedisServers) -> Vec<TimeEarned> {
    use Cheat::*;
    let (public, exempt) = tokio::join!(
        servers.deployment(GRACE).with_limits().start(),
        servers.deployment(GRACE).start()
    );
    let mut spare = public.start_node("spare").await;
    let [public, exempt] = [&public, &exempt].map(|picas| (picas, StallProbes::start(picas)));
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
    let attempts =
        cheats.map(|(how, (picas, probes), spare)| Box::pin(attempt(picas, probes, how, spare)));
    let results = join_all(attempts).await;
    let hits: f64 = public.0.metric("presence", "picas_limit_hits_total").await.iter().sum();
    assert!(hits > 0.0, "the flood met no limit");
    results
}

async fn attempt(
    picas: &Deployment,
    probes: &StallProbes,
    how: Cheat,
    spare: Option<&mut Process>,
) -> TimeEarned {
    let (urls, own_stalls) = (picas.socket_urls(), Stalls::of_this_thread());
    let pair = Pair::connect(&picas.api(), &urls, 0, Behaviour::Idles).await;
    let [cheat, rival] = &pair.players;
    let (id, turn) = match how {
        Cheat::AcceptingAndClosing => accept_and_close(&pair, &urls[0]).await,
        _ => play_until_the_cheats_turn(&pair).await,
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
    let mut windows = FaultWindows::default();
    windows.add_stalls(probes, &own_stalls, turn.seen);
    TimeEarned {
        cheat: how,
        total: ended - (turn.seen + allowed),
        beyond_stalls: windows.time_without_fault(id, turn.seen..ended).saturating_sub(allowed),
    }
}

/// Here the cheat's turn is the choice of their secret, which began when the rival was shown the
/// match.
async fn accept_and_close(pair: &Pair, url: &str) -> (MatchId, AwaitedMove) {
    let [cheat, rival] = &pair.players;
    cheat.leave();
    let terms = terms(SHORT_CLOCK);
    let offer = rival.call(Command::Offer { terms, private: true }).await.unwrap().offer;
    let mut socket = Socket::connect(url, &cheat.token).await;
    socket.ask(json!({"type": "accept", "offer": offer}));
    socket.close().await;

    let shown = rival
        .until(|state| state.matches.iter().find_map(|(id, side)| Some((*id, side.awaited_move?))));
    let (id, turn) = within("a match", shown).await;
    let ready = Command::Ready { r#match: id.to_string(), secret: Digits("11234".into()) };
    rival.call(ready).await.unwrap();
    (id, turn)
}

async fn play_until_the_cheats_turn(pair: &Pair) -> (MatchId, AwaitedMove) {
    let [cheat, rival] = &pair.players;
    let id = within("a match", pair.start_match(SHORT_CLOCK)).await.expect("a match");
    let digits = |text: &str| Digits(text.into());
    for player in &pair.players {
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
    let turn = within("the turn", cheat.until(|state| state.awaited_move(id, 1))).await;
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
            // Each node is used twice running, because returning to a node and changing nodes run
            // different code.
            for url in urls.iter().flat_map(|url| [url, url]).cycle() {
                held.push_front(Socket::open(url).await);
                held[0].send(hello.clone());
                sleep(FLAP).await;
                held.truncate(if how == Cheat::Flapping { 0 } else { SOCKETS_HELD });
                sleep(FLAP).await;
            }
        }
        Cheat::ChangingNodes => {
            for url in urls.iter().cycle() {
                held.push_front(Socket::connect(url, token).await);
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
            // The reply is large, because a refusal quotes the unknown type.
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
            let mut socket = Socket::connect(&node.socket_url(), token).await;
            socket.expect("match").await;
            node.signal(Signal::SIGTERM);
            assert_eq!(socket.close_code().await, Some(close::RECONNECT));
            std::future::pending().await
        }
    }
}
