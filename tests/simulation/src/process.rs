//! One service's process. Pausing or killing it does the same to each of its tasks.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use picas_cluster::{Host, Node, Role};
use picas_lobby::Lobby;
use picas_match::Matches;
use picas_presence::Presence;
use tokio::task::{AbortHandle, spawn_local};

use crate::network;
use crate::world::{GRACE, SHARDS, World};

pub struct Process {
    pub name: String,
    pub role: Role,
    pub service: RefCell<Option<Service>>,
    /// How many faults now pause it, cut it off from the store, or silence its subscription.
    pub pauses: Cell<u32>,
    pub cuts: Cell<u32>,
    pub deafness: Cell<u32>,
    /// Its next append panics, inside the actor that makes it.
    pub is_poisoned: Cell<bool>,
    is_alive: Cell<bool>,
    paused_tasks: RefCell<Vec<Waker>>,
    tasks: RefCell<Vec<AbortHandle>>,
}

#[derive(Clone)]
pub enum Service {
    Lobby(Lobby),
    Match(Matches),
    Presence(Presence),
}

impl Process {
    pub fn start(world: &Rc<World>, role: Role) {
        let process = Rc::new(Self {
            name: format!("{}{}", role.name(), world.processes.borrow().len()),
            role,
            service: RefCell::default(),
            pauses: Cell::new(0),
            cuts: Cell::new(0),
            deafness: Cell::new(0),
            is_poisoned: Cell::new(false),
            is_alive: Cell::new(true),
            paused_tasks: RefCell::default(),
            tasks: RefCell::default(),
        });
        world.trace(format_args!("start {}", process.name));
        world.processes.borrow_mut().push(process.clone());
        let spawner = process.clone();
        let host = Host {
            backend: network::backend(world, &process),
            spawn: Rc::new(move |task| spawner.spawn(task)),
            rng: RefCell::new(world.fork_rng()),
            shards: SHARDS,
        };
        let (this, tokens) = (process.clone(), world.tokens.clone());
        process.spawn(Box::pin(async move {
            let node = Node::connect(host, role).await.expect("the settings are right");
            this.service.replace(Some(match role {
                Role::Lobby => Service::Lobby(Lobby::start(
                    node,
                    picas_lobby::Settings {
                        grace: GRACE,
                        socket_url: None,
                        tokens,
                        networks: Default::default(),
                        records: None,
                        access: Default::default(),
                    },
                )),
                Role::Match => Service::Match(Matches::start(
                    node,
                    picas_match::Settings {
                        retention: Duration::from_secs(3600),
                        max_matches: 10_000,
                    },
                )),
                Role::Presence => Service::Presence(Presence::start(
                    node,
                    picas_presence::Settings { tokens, max_sockets: 10_000, guests: true },
                )),
            }));
        }));
    }

    pub fn spawn(self: &Rc<Self>, mut task: LocalBoxFuture<'static, ()>) {
        if !self.is_alive() {
            return;
        }
        let this = self.clone();
        let gated = poll_fn(move |cx| {
            if this.pauses.get() == 0 && this.is_alive() {
                return task.as_mut().poll(cx);
            }
            this.paused_tasks.borrow_mut().push(cx.waker().clone());
            Poll::Pending
        });
        let mut tasks = self.tasks.borrow_mut();
        tasks.retain(|task| !task.is_finished());
        tasks.push(spawn_local(gated).abort_handle());
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive.get()
    }

    pub fn wake(&self) {
        self.paused_tasks.take().into_iter().for_each(Waker::wake);
    }

    pub fn kill(&self) {
        self.is_alive.set(false);
        self.tasks.take().iter().for_each(AbortHandle::abort);
        self.service.take();
    }

    /// What SIGTERM does.
    pub fn terminate(self: &Rc<Self>) {
        let (this, service) = (self.clone(), self.service.borrow().clone());
        self.spawn(Box::pin(async move {
            let drain = async {
                match service {
                    Some(Service::Lobby(lobby)) => lobby.drain().await,
                    Some(Service::Match(matches)) => matches.drain().await,
                    Some(Service::Presence(presence)) => presence.drain().await,
                    None => {}
                }
            };
            let _ = tokio::time::timeout(Duration::from_secs(18), drain).await;
            tokio::time::sleep(Duration::from_millis(100)).await;
            this.kill();
        }));
    }
}
