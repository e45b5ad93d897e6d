//! A guest's client. It reconnects and resends as the protocol asks, and records all that it does.

use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use picas_history::SocketEvent;
use picas_protocol::{Command, Done, ErrorCode, Message, Name, Player, PlayerId, Request, View};
use picas_runtime::token::TokenSubject;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until};

use crate::connection::Connection;
use crate::world::World;
use crate::{Process, recorder};

const PING_AFTER: Duration = Duration::from_millis(1500);

/// The client gives up on a socket after waiting this long for a welcome, or for any frame after
/// that.
const GIVE_UP_AFTER: Duration = Duration::from_millis(3000);

type Reply = oneshot::Sender<Result<Done, ErrorCode>>;

enum Instruction {
    Call(Command, Reply),
    Leave(Duration),
    ChangeNode,
}

/// Dropping the last clone closes the socket.
#[derive(Clone)]
pub struct Client {
    pub id: PlayerId,
    instructions: mpsc::UnboundedSender<Instruction>,
    state: watch::Receiver<State>,
    policy: Rc<RefCell<ReconnectPolicy>>,
}

#[derive(Clone, Default)]
pub struct State {
    pub is_welcomed: bool,
    /// The latest match that they played in.
    pub view: Option<View>,
    /// The view came on the present socket, so it is current.
    pub is_shown: bool,
    /// How many views they have been sent.
    pub views: usize,
    /// Each credit that they were told of: the seat, the milliseconds and the cause.
    pub credits: Vec<(u8, u64, String)>,
}

#[derive(Default)]
struct ReconnectPolicy {
    /// The process to connect to, for as long as it is ready.
    node: Option<usize>,
    /// How long they stay away the next time that they lose a socket.
    pause_after_loss: Option<Duration>,
}

impl State {
    pub fn live(&self) -> Option<&View> {
        self.view.as_ref().filter(|view| view.result.is_none())
    }
}

impl Client {
    pub fn start(world: &Rc<World>, node: Option<&Process>) -> Self {
        let id = PlayerId::random(&mut world.fork_rng());
        let ((instructions, inbox), (publisher, state)) =
            (mpsc::unbounded_channel(), watch::channel(State::default()));
        let policy = Rc::new(RefCell::new(ReconnectPolicy {
            node: node.map(|node| node.number),
            ..ReconnectPolicy::default()
        }));
        let task = ClientTask {
            world: world.clone(),
            me: Player::guest(id, Name::parse(&id.as_str()[..4]).expect("a name")),
            instructions: inbox,
            state: publisher,
            policy: policy.clone(),
            pending: Vec::new(),
            requests: 0,
        };
        spawn_local(task.run());
        Self { id, instructions, state, policy }
    }

    /// Sends a command until it has a final answer.
    pub async fn call(&self, command: Command) -> Result<Done, ErrorCode> {
        let (reply, answer) = oneshot::channel();
        let _ = self.instructions.send(Instruction::Call(command, reply));
        answer.await.expect("the client runs for as long as it is held")
    }

    /// Closes the socket by choice, and connects again after `pause`.
    pub fn leave(&self, pause: Duration) {
        let _ = self.instructions.send(Instruction::Leave(pause));
    }

    /// Opens a new socket, and leaves the old one open and unread for a while.
    pub fn change_node(&self) {
        let _ = self.instructions.send(Instruction::ChangeNode);
    }

    /// Their next socket goes to this node, if it is ready.
    pub fn prefer(&self, node: &Process) {
        self.policy.borrow_mut().node = Some(node.number);
    }

    pub fn pause_after_loss(&self, pause: Duration) {
        self.policy.borrow_mut().pause_after_loss = Some(pause);
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// Waits until the present socket has been sent a view of their match.
    pub async fn await_view(&self) {
        self.until(|state| state.is_shown.then_some(())).await;
    }

    pub async fn until<T>(&self, mut find: impl FnMut(&State) -> Option<T>) -> T {
        let mut state = self.state.clone();
        loop {
            if let Some(found) = find(&state.borrow_and_update()) {
                return found;
            }
            state.changed().await.expect("the client runs for as long as it is held");
        }
    }
}

struct ClientTask {
    world: Rc<World>,
    me: Player,
    instructions: mpsc::UnboundedReceiver<Instruction>,
    state: watch::Sender<State>,
    policy: Rc<RefCell<ReconnectPolicy>>,
    pending: Vec<(Request, Option<Reply>)>,
    requests: i64,
}

impl ClientTask {
    async fn run(mut self) {
        while !self.instructions.is_closed() {
            let pause = match self.connect() {
                Some(socket) => self.serve_socket(socket).await,
                None => Duration::ZERO,
            };
            sleep(pause + self.world.millis(5..400)).await;
        }
    }

    fn connect(&mut self) -> Option<Connection> {
        let wanted = self.policy.borrow().node;
        let open = |is_allowed: &dyn Fn(&Process) -> bool| {
            Connection::open(&self.world, Ipv4Addr::LOCALHOST, is_allowed)
        };
        let socket = wanted
            .and_then(|number| open(&|process| process.number == number))
            .or_else(|| open(&|_| true))?;
        self.note(SocketEvent::Opened(socket.process.number));
        let subject = TokenSubject { player: self.me.clone(), epoch: 0, login: Default::default() };
        let token = self.world.tokens.issue(&subject);
        socket.send(&Request { id: None, command: Command::Hello { token } });
        Some(socket)
    }

    /// Runs one socket until it ends, and returns how long to wait before the next.
    async fn serve_socket(&mut self, mut socket: Connection) -> Duration {
        let (mut heard, mut has_pinged) = (Instant::now(), false);
        let mut old_socket: Option<(Connection, Instant)> = None;
        loop {
            let is_welcomed = self.state.borrow().is_welcomed;
            let due = heard + if is_welcomed && !has_pinged { PING_AFTER } else { GIVE_UP_AFTER };
            let closes_old = old_socket.as_ref().map(|(_, at)| *at);
            tokio::select! {
                biased;
                text = socket.receive() => match text {
                    Some(text) => {
                        (heard, has_pinged) = (Instant::now(), false);
                        self.read(&socket, &text);
                    }
                    None => break,
                },
                instruction = self.instructions.recv() => match instruction.unwrap_or(Instruction::Leave(Duration::ZERO)) {
                    Instruction::Call(command, reply) => self.send(&socket, command, Some(reply)),
                    Instruction::Leave(pause) => {
                        self.note(SocketEvent::Left);
                        return pause;
                    }
                    Instruction::ChangeNode => {
                        if let Some(new) = self.connect() {
                            (heard, has_pinged) = (Instant::now(), false);
                            old_socket = Some((std::mem::replace(&mut socket, new), heard + self.world.millis(0..1000)));
                        }
                    }
                },
                () = sleep_until(closes_old.unwrap_or(due)), if closes_old.is_some() => old_socket = None,
                () = sleep_until(due) => match is_welcomed && !std::mem::replace(&mut has_pinged, true) {
                    true => socket.send(&Request { id: Some(0), command: Command::Ping }),
                    false => break,
                },
            }
        }
        self.note(SocketEvent::Lost);
        self.policy.borrow_mut().pause_after_loss.take().unwrap_or_default()
    }

    fn note(&self, event: SocketEvent) {
        self.world.trace(format_args!("{} {event:?}", self.me.name.as_str()));
        self.world.recorder.borrow_mut().history.socket(self.me.id, Instant::now(), event);
        self.state.send_modify(|state| (state.is_welcomed, state.is_shown) = (false, false));
    }

    fn send(&mut self, socket: &Connection, command: Command, reply: Option<Reply>) {
        self.world.trace(format_args!("{} sends {command:?}", self.me.name.as_str()));
        self.world.recorder.borrow_mut().history.sent(self.me.id, Instant::now(), &command);
        self.requests += 1;
        let request = Request { id: Some(self.requests), command };
        if self.state.borrow().is_welcomed {
            socket.send(&request);
        }
        self.pending.push((request, reply));
    }

    fn read(&mut self, socket: &Connection, text: &str) {
        let message = recorder::heard(&self.world, &self.me, text);
        match message {
            Message::Welcome { r#match, .. } => {
                self.state.send_modify(|state| state.is_welcomed = true);
                self.pending.iter().for_each(|(request, _)| socket.send(request));
                let missed = self
                    .state
                    .borrow()
                    .live()
                    .map(|view| view.id)
                    .filter(|&id| Some(id) != r#match);
                if let Some(id) = missed {
                    self.send(socket, Command::Watch { r#match: id.to_string() }, None);
                }
            }
            Message::Match { view } => self.state.send_modify(|state| {
                state.views += 1;
                let is_newest =
                    view.result.is_none() || state.live().is_none_or(|live| live.id == view.id);
                if view.you.is_some() && is_newest {
                    (state.view, state.is_shown) = (Some(*view), true);
                }
            }),
            Message::Ok { id, done } => self.settle(id, Ok(done)),
            Message::Error { id: Some(id), failure } if failure.code == ErrorCode::Unavailable => {
                self.pending
                    .iter()
                    .filter(|(request, _)| request.id == Some(id))
                    .for_each(|(request, _)| socket.send(request));
            }
            Message::Error { id, failure } => self.settle(id.unwrap_or(0), Err(failure.code)),
            event => self.state.send_modify(|state| {
                state.view.iter_mut().for_each(|view| picas_client::advance(view, &event));
                if let Message::Clocks { seat, credit_ms, cause, .. } = event {
                    state.credits.push((seat, credit_ms, cause));
                }
            }),
        }
    }

    fn settle(&mut self, id: i64, answer: Result<Done, ErrorCode>) {
        let Some(index) = self.pending.iter().position(|(request, _)| request.id == Some(id))
        else {
            return;
        };
        let (Request { command, .. }, reply) = self.pending.remove(index);
        self.world.recorder.borrow_mut().history.answered(
            self.me.id,
            Instant::now(),
            &command,
            answer.map(drop),
        );
        if let (
            Command::Watch { r#match }
            | Command::Ready { r#match, .. }
            | Command::Guess { r#match, .. },
            Err(ErrorCode::NoSuchMatch),
        ) = (&command, answer)
        {
            recorder::denied(&self.world, r#match);
            self.state
                .send_modify(|state| _ = state.view.take_if(|view| view.id.as_str() == r#match));
        }
        reply.into_iter().for_each(|reply| _ = reply.send(answer));
    }
}
