//! Two players of a crowd. They are bare connections, because a `Client` takes too much memory.

use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::placement;
use picas_history::{Conditions, Fault, FaultWindow, History, SocketEvent};
use picas_protocol::{
    Command, Digits, Done, ErrorCode, Format, MatchId, Message, Name, Player, PlayerId, Request,
    Terms,
};
use picas_rules::Reason;
use picas_runtime::token::TokenSubject;
use picas_schema::log::ReplayedLog;
use tokio::time::{Instant, timeout};

use crate::connection::Connection;
use crate::process::Process;
use crate::world::World;

const TERMS: Terms =
    Terms { length: 4, repeats: true, format: Format::Totals, clock_ms: 600_000, rated: false };
const SECRETS: [&str; 2] = ["0042", "1337"];

/// The guesses of both players together. They come 10 s apart on average, and the last one cracks.
const GUESSES: usize = 12;
const THINK_MS: std::ops::Range<u64> = 8_000..12_000;

struct Pair {
    sockets: [Connection; 2],
    players: [PlayerId; 2],
    history: Option<Box<History>>,
    first: Option<usize>,
    /// How many events of guesses and of the end have come, on both sockets together.
    events: usize,
}

/// Plays one match, and returns whether it began on the first of the `owners`, which is killed.
pub async fn play(
    world: &World,
    address: Ipv4Addr,
    is_checked: bool,
    owners: &[Rc<Process>],
) -> Result<bool, String> {
    let open = || Connection::open(world, address, |_| true).ok_or("no presence node is open");
    let mut pair = Pair {
        sockets: [open()?, open()?],
        players: [(); 2].map(|()| PlayerId::random(&mut world.fork_rng())),
        history: is_checked.then(|| Box::new(History::new(world.began))),
        first: None,
        events: 0,
    };
    let id = Box::pin(pair.start(world)).await?;
    let first = pair.first.ok_or("no view came")?;
    for number in 0..GUESSES {
        pair.read_for(world.millis(THINK_MS)).await?;
        let seat = (first + number) % 2;
        let digits = Digits(if number + 1 == GUESSES { SECRETS[1 - seat] } else { "9876" }.into());
        pair.call(
            seat,
            Command::Guess { r#match: id.to_string(), index: number as u64 / 2, digits },
        )
        .await?;
    }
    pair.read_for(Duration::from_secs(1)).await?;

    let shard = placement::shard_of(id.as_str(), world.options.shards);
    let owner = placement::choose(shard.0.into(), owners.iter().filter_map(|owner| owner.id.get()));
    let was_moved = owner == owners[0].id.get();
    pair.check(world, id, was_moved).map(|()| was_moved)
}

impl Pair {
    async fn start(&mut self, world: &World) -> Result<MatchId, String> {
        for (seat, id) in self.players.into_iter().enumerate() {
            let node = self.sockets[seat].process.number;
            self.record(|history, now| history.socket(id, now, SocketEvent::Opened(node)));
            let player = Player::guest(id, Name::from_stored("Ana"));
            let token =
                world.tokens.issue(&TokenSubject { player, epoch: 0, login: Default::default() });
            self.call(seat, Command::Hello { token }).await?;
        }
        let offer = self.call(0, Command::Offer { terms: TERMS, private: true }).await?.offer;
        let accept = Command::Accept { offer: offer.ok_or("no offer was made")?.to_string() };
        let id = self.call(1, accept).await?.r#match.ok_or("no match began")?;
        self.read_for(Duration::from_secs(1)).await?;
        for (seat, secret) in SECRETS.into_iter().enumerate() {
            self.call(
                seat,
                Command::Ready { r#match: id.to_string(), secret: Digits(secret.into()) },
            )
            .await?;
        }
        Ok(id)
    }

    fn record(&mut self, add: impl FnOnce(&mut History, Instant)) {
        if let Some(history) = &mut self.history {
            add(history, Instant::now());
        }
    }

    async fn call(&mut self, seat: usize, command: Command) -> Result<Done, String> {
        let (player, request) = (self.players[seat], Request { id: Some(1), command });
        self.record(|history, now| history.sent(player, now, &request.command));
        self.sockets[seat].send(&request);
        loop {
            match self.read().await? {
                Some(Ok(done)) => {
                    self.record(|history, now| {
                        history.answered(player, now, &request.command, Ok(()))
                    });
                    return Ok(done);
                }
                Some(Err(ErrorCode::Unavailable)) => self.sockets[seat].send(&request),
                Some(Err(code)) => return Err(format!("a command was refused as {}", code.name())),
                None => {}
            }
        }
    }

    async fn read_for(&mut self, time: Duration) -> Result<(), String> {
        let until = Instant::now() + time;
        while let Ok(read) = timeout(until - Instant::now(), self.read()).await {
            read?;
        }
        Ok(())
    }

    /// Reads the next frame of either socket, and returns the answer to a command if it is one.
    async fn read(&mut self) -> Result<Option<Result<Done, ErrorCode>>, String> {
        let [zero, one] = &mut self.sockets;
        let (seat, text) = tokio::select! {
            biased;
            text = zero.receive() => (0, text),
            text = one.receive() => (1, text),
        };
        let text = text.ok_or("a socket was closed")?;
        let is_event = [r#"{"type":"guessed""#, r#"{"type":"ended""#]
            .iter()
            .any(|start| text.starts_with(start));
        self.events += usize::from(is_event);
        if is_event && self.history.is_none() {
            return Ok(None);
        }
        let (player, message) = (
            self.players[seat],
            serde_json::from_str(&text).expect("a frame that the protocol knows"),
        );
        self.record(|history, now| history.heard(Some(player), now, &message, &text));
        Ok(match message {
            Message::Ok { done, .. } => Some(Ok(done)),
            Message::Error { failure, .. } => Some(Err(failure.code)),
            Message::Match { view } => {
                self.first = Some(view.first.into());
                None
            }
            _ => None,
        })
    }

    /// A match that the killed node never ran is judged as if there had been no fault at all.
    fn check(self, world: &World, id: MatchId, was_moved: bool) -> Result<(), String> {
        let log = ReplayedLog::replay(world.store.borrow().log(id.as_str()))
            .ok()
            .flatten()
            .ok_or("its log is lost")?;
        let is_cracked =
            log.state.outcome().is_some_and(|outcome| outcome.reason == Reason::Cracked);
        if !is_cracked || !was_moved && self.events != 2 * (GUESSES + 1) {
            return Err(format!("it did not end as it was played, after {} events", self.events));
        }
        let (Some(mut history), now) = (self.history, Instant::now()) else { return Ok(()) };
        history.final_view(now, &log.seating.show(id, &log.state.view(None, log.at)));
        let killed = world.began + super::JOINING + super::KILL_AFTER;
        let takeover = FaultWindow { fault: Fault::Delay, span: killed..killed };
        let findings = history
            .check(id, now, &Conditions::exactly(Vec::from_iter(was_moved.then_some(takeover))))
            .findings;
        findings.first().map_or(Ok(()), |finding| {
            Err(format!("{}: {}", finding.violation.name(), finding.detail))
        })
    }
}
