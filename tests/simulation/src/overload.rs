//! A match node dies with more matches than the others can take over at once.
//!
//! The players here are bare connections and not `Client`s, whose pings and recording would make
//! thousands of matches too slow.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::Role;
use picas_protocol::{Command, Digits, Done, Format, Message, Name, PlayerId, Request, Terms};
use picas_runtime::token::TokenSubject;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use crate::Options;
use crate::connection::Connection;
use crate::process::Process;
use crate::world::World;

const TERMS: Terms =
    Terms { length: 4, repeats: true, format: Format::Totals, clock_ms: 600_000, rated: false };

/// After the match node has died, each process handles this many store calls and bus messages in a
/// millisecond.
const CAPACITY: u64 = 2;

const GIVEN_UP_AFTER: Duration = Duration::from_secs(60);

/// The cost of the takeover, from the node's death until every match had had a move.
#[derive(Debug)]
pub struct OverloadResult {
    /// The number of matches whose move was never answered, or whose mover's socket was closed.
    pub unmoved: usize,
    /// The number of store calls and bus messages.
    pub work: u64,
}

pub async fn overload(matches: usize, latency: Duration) -> OverloadResult {
    let world = World::new(0, Options { nodes: Some(1), ..Options::default() });
    for role in [Role::Lobby, Role::Match, Role::Match] {
        Process::start(&world, role);
    }
    sleep(Duration::from_secs(2)).await;
    let started = join_all(
        (0..matches).map(|number| spawn_local(start_match(world.clone(), (number as u32).into()))),
    )
    .await;
    sleep(Duration::from_secs(2)).await;

    world.capacity.set(Some(CAPACITY));
    world.latency.set(latency);
    world.alive(Role::Match)[0].kill();
    let unmoved = Rc::new(Cell::new(matches));
    let moves = started.into_iter().map(|result| {
        let (mut sockets, guess) = result.expect("a started match");
        let (think, unmoved) = (world.millis(0..15_000), unmoved.clone());
        spawn_local(async move {
            sleep(think).await;
            let played = timeout(GIVEN_UP_AFTER, call_until_done(&mut sockets[0], guess)).await;
            unmoved.update(|count| count - usize::from(matches!(played, Ok(Some(_)))));
            sockets
        })
    });
    let _sockets = join_all(moves.collect::<Vec<_>>()).await;
    let overload = OverloadResult { unmoved: unmoved.get(), work: world.work.get() };
    world.stop().await;
    overload
}

/// Starts a match. Returns its sockets, with the first mover's first, and a guess for that player.
async fn start_match(world: Rc<World>, address: Ipv4Addr) -> ([Connection; 2], Command) {
    let mut sockets =
        [(); 2].map(|()| Connection::open(&world, address, |_| true).expect("a presence node"));
    for socket in &mut sockets {
        let id = PlayerId::random(&mut world.fork_rng());
        let player = picas_protocol::Player::guest(id, Name::parse("Ana").expect("a name"));
        let token =
            world.tokens.issue(&TokenSubject { player, epoch: 0, login: Default::default() });
        call_until_done(socket, Command::Hello { token }).await.expect("a welcome");
    }
    let made =
        call_until_done(&mut sockets[0], Command::Offer { terms: TERMS, private: true }).await;
    let offer = made.and_then(|done| done.offer).expect("an offer").to_string();
    let taken = call_until_done(&mut sockets[1], Command::Accept { offer }).await;
    let id = taken.and_then(|done| done.r#match).expect("a match").to_string();
    for socket in &mut sockets {
        let ready = Command::Ready { r#match: id.clone(), secret: Digits("0042".into()) };
        call_until_done(socket, ready).await.expect("a secret");
    }
    sockets[0].send(&Request { id: None, command: Command::Watch { r#match: id.clone() } });
    let view = loop {
        match next(&mut sockets[0]).await.expect("an open socket") {
            Message::Match { view } if view.turn.is_some() => break view,
            _ => {}
        }
    };
    if view.turn != view.you {
        sockets.reverse();
    }
    (sockets, Command::Guess { r#match: id, index: 0, digits: Digits("9999".into()) })
}

/// Sends a command until it is carried out. Returns `None` if the server closes the socket.
async fn call_until_done(socket: &mut Connection, command: Command) -> Option<Done> {
    let request = Request { id: Some(1), command };
    socket.send(&request);
    loop {
        match next(socket).await? {
            Message::Ok { done, .. } => return Some(done),
            Message::Error { .. } => socket.send(&request),
            _ => {}
        }
    }
}

async fn next(socket: &mut Connection) -> Option<Message> {
    Some(serde_json::from_str(&socket.receive().await?).expect("a frame that the protocol knows"))
}
