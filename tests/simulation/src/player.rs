//! A scripted player. It reconnects and resends as the protocol asks, and notes the time that it really uses.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{
    Command, Digits, ErrorCode, Format, MatchId, Message, Name, OfferId, PlayerId, Request, Terms,
    View,
};
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::{Instant, sleep, timeout_at};

use crate::audit::{self, Conduct};
use crate::connection::Connection;
use crate::world::World;

const TERMS: Terms =
    Terms { length: 4, repeats: true, format: Format::Totals, clock_ms: 12_000, rated: false };

const PING_AFTER: Duration = Duration::from_millis(1500);
const DEAD_AFTER: Duration = Duration::from_millis(3000);
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The secrets by seat. A guess that should crack uses them; any other begins with 9.
const SECRETS: [&str; 2] = ["0042", "1337"];

struct Player {
    world: Rc<World>,
    me: picas_protocol::Player,
    /// The pair's open offer. The first of the two makes it, and the second takes it.
    offer: Rc<Cell<Option<OfferId>>>,
    is_host: bool,
    socket: Option<Connection>,
    heard: Instant,
    is_welcomed: bool,
    view: Option<View>,
    /// The view came on this socket, so it is current.
    is_shown: bool,
    pending: Option<Request>,
    requests: i64,
    /// The spell being thought about, and when the move is due.
    plan: Option<(MatchId, u64, Instant)>,
    next_errand: Instant,
    /// Since when they have been away by choice.
    truant_since: Option<Instant>,
}

pub fn pair(world: &Rc<World>) -> [JoinHandle<()>; 2] {
    let offer = Rc::<Cell<_>>::default();
    [true, false].map(|is_host| {
        let id = PlayerId::random(&mut world.fork_rng());
        let player = Player {
            world: world.clone(),
            me: picas_protocol::Player::guest(id, Name::parse(&id.as_str()[..4]).expect("a name")),
            offer: offer.clone(),
            is_host,
            socket: None,
            heard: Instant::now(),
            is_welcomed: false,
            view: None,
            is_shown: false,
            pending: None,
            requests: 0,
            plan: None,
            next_errand: Instant::now(),
            truant_since: None,
        };
        spawn_local(player.run())
    })
}

impl Player {
    async fn run(mut self) {
        // They stay a little past the storm, in case a match was being started as it ended.
        let mut idle_looks = 0;
        while idle_looks < 12 {
            let Some(socket) = &mut self.socket else {
                self.connect().await;
                continue;
            };
            let due = self.plan.map(|plan| plan.2).filter(|&due| due > Instant::now());
            let look = Instant::now() + LOOK_EVERY;
            match timeout_at(due.map_or(look, |due| due.min(look)), socket.receive()).await {
                Ok(Some(text)) => self.read(&text),
                Ok(None) => self.socket = None,
                Err(_) if self.heard.elapsed() > DEAD_AFTER => {
                    // We close it, but only because the server has stopped answering.
                    self.socket = None;
                }
                Err(_) if self.heard.elapsed() > PING_AFTER => {
                    socket.send(&Request { id: Some(0), command: Command::Ping })
                }
                Err(_) => {}
            }
            let is_idle = self.is_welcomed && self.live().is_none() && self.pending.is_none();
            idle_looks = if is_idle && self.world.is_calm.get() { idle_looks + 1 } else { 0 };
            if self.socket.is_some() && self.is_welcomed {
                self.act().await;
            }
        }
    }

    async fn connect(&mut self) {
        (self.is_welcomed, self.is_shown) = (false, false);
        sleep(self.world.millis(5..400)).await;
        self.socket = Connection::open(&self.world, Ipv4Addr::LOCALHOST);
        let Some(socket) = &self.socket else { return };
        self.world.trace(format_args!("{} connects to {}", self.me.name.as_str(), socket.name));
        if let Some(since) = self.truant_since.take() {
            self.world.ledger.borrow_mut().absences.push((self.me.id, since, Instant::now()));
        }
        self.heard = Instant::now();
        socket.send(&Request {
            id: None,
            command: Command::Hello {
                token: self
                    .world
                    .tokens
                    .issue(&picas_runtime::token::Holder { player: self.me.clone(), epoch: 0 }),
            },
        });
    }

    fn live(&self) -> Option<&View> {
        self.view.as_ref().filter(|view| view.result.is_none())
    }

    fn read(&mut self, text: &str) {
        self.heard = Instant::now();
        let message: Message = serde_json::from_str(text).expect("a frame that the protocol knows");
        audit::told(
            &self.world,
            &self.me,
            &message,
            text,
            self.view.as_ref().filter(|_| self.is_shown),
        );
        match message {
            Message::Welcome { r#match, .. } => {
                self.is_welcomed = true;
                let missed = self.live().map(|view| view.id).filter(|&id| Some(id) != r#match);
                if let Some(id) = missed {
                    self.send(Command::Watch { r#match: id.to_string() });
                } else if let Some((socket, request)) =
                    self.socket.as_ref().zip(self.pending.as_ref())
                {
                    socket.send(request);
                }
            }
            Message::Match { view }
                if view.result.is_none() || self.live().is_none_or(|live| live.id == view.id) =>
            {
                (self.view, self.is_shown) = (Some(*view), true);
            }
            Message::Ok { id, done } => {
                let Some(request) = self.pending.take_if(|it| it.id == Some(id)) else { return };
                self.offer.set(done.offer.or(self.offer.get()));
                self.world.ledger.borrow_mut().acknowledged.push((self.me.id, request.command));
            }
            Message::Error { id, failure } => {
                let Some(Request { command, .. }) = self.pending.take_if(|it| it.id == id) else {
                    return;
                };
                let is_move = matches!(command, Command::Ready { .. } | Command::Guess { .. });
                match (failure.code, &command) {
                    (ErrorCode::Unavailable, _) => self.send(command),
                    (
                        ErrorCode::NoSuchMatch,
                        Command::Watch { r#match }
                        | Command::Ready { r#match, .. }
                        | Command::Guess { r#match, .. },
                    ) => {
                        audit::denied(&self.world, r#match);
                        self.view.take_if(|view| view.id.as_str() == r#match);
                    }
                    (ErrorCode::MatchOver, _) => {}
                    _ if is_move => {
                        self.world.violate(format!("{command:?} was refused: {failure}"))
                    }
                    _ => {}
                }
            }
            event => self.view.iter_mut().for_each(|view| picas_client::advance(view, &event)),
        }
    }

    fn send(&mut self, command: Command) {
        self.requests += 1;
        self.world.trace(format_args!("{} sends {command:?}", self.me.name.as_str()));
        let request = self.pending.insert(Request { id: Some(self.requests), command });
        self.socket.iter().for_each(|socket| socket.send(request));
    }

    async fn act(&mut self) {
        let Some(view) = self.live() else { return self.find_match() };
        let (id, seat) = (view.id, usize::from(view.you.expect("their own match")));
        let mine = &view.seats[seat];
        let (spell, is_awaited) =
            (u64::from(mine.ready) + mine.row_count, !mine.ready || view.turn == view.you);
        if !self.is_shown {
            return;
        }
        if self.world.one_in(40)
            && self.pending.is_none()
            && self.world.ledger.borrow().conduct(id, self.me.id).is_none()
        {
            return self.play_truant(id).await;
        }
        if !is_awaited {
            return;
        }
        match self.plan {
            Some((planned, planned_spell, due)) if (planned, planned_spell) == (id, spell) => {
                if due <= Instant::now() {
                    self.plan = Some((id, spell, due + Duration::from_secs(3600)));
                    self.make_move(id, seat, spell);
                }
            }
            _ => {
                let mut ledger = self.world.ledger.borrow_mut();
                let mut thought = self.world.millis(1..900);
                if self.world.one_in(40) {
                    ledger.misconduct.push((id, self.me.id, Conduct::Idled));
                    thought = Duration::from_secs(3600);
                }
                ledger.thoughts.insert((id, self.me.id, spell), thought);
                self.plan = Some((id, spell, Instant::now() + thought));
            }
        }
    }

    fn make_move(&mut self, id: MatchId, seat: usize, spell: u64) {
        let r#match = id.to_string();
        self.send(match spell.checked_sub(1) {
            None => Command::Ready { r#match, secret: Digits(SECRETS[seat].into()) },
            Some(index) if index >= 4 => {
                Command::Guess { r#match, index, digits: Digits(SECRETS[1 - seat].into()) }
            }
            Some(index) => Command::Guess {
                r#match,
                index,
                digits: Digits(format!("9{:03}", self.world.draw(0..1000))),
            },
        });
    }

    /// Drops the socket: mostly for a moment, and now and then for longer than the grace.
    async fn play_truant(&mut self, id: MatchId) {
        let leaves = self.world.one_in(8);
        let conduct = if leaves { Conduct::Left } else { Conduct::Flapped };
        self.world.ledger.borrow_mut().misconduct.push((id, self.me.id, conduct));
        self.world.trace(format_args!("{} goes: {conduct:?}", self.me.name.as_str()));
        (self.socket, self.truant_since) = (None, Some(Instant::now()));
        sleep(if leaves { self.world.millis(4000..6000) } else { self.world.millis(0..900) }).await;
    }

    fn find_match(&mut self) {
        if self.pending.is_some() || self.world.is_calm.get() || Instant::now() < self.next_errand {
            return;
        }
        self.next_errand = Instant::now() + self.world.millis(100..700);
        // Offers and rematches are mixed, so that they race.
        match (self.view.as_ref().filter(|_| self.world.one_in(2)), self.offer.get()) {
            (Some(view), _) => self.send(Command::Rematch { r#match: view.id.to_string() }),
            _ if self.is_host => self.send(Command::Offer { terms: TERMS, private: true }),
            (_, Some(offer)) => self.send(Command::Accept { offer: offer.to_string() }),
            (_, None) => {}
        }
    }
}
