//! One service's process. Pausing or killing it does the same to each of its tasks.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use picas_cluster::{Host, Node, NodeId, Role};
use picas_lobby::Lobby;
use picas_match::Matches;
use picas_presence::Presence;
use picas_schema::message::ToPresence;
use tokio::task::{AbortHandle, spawn_local};

use crate::network;
use crate::world::World;

/// The date at the start of every run, in seconds since 1970.
const DATE: Duration = Duration::from_secs(1_798_185_600);

pub struct Process {
    pub name: String,
    pub role: Role,
    /// Counts the run's processes from 0.
    pub(crate) number: usize,
    /// This is known once the process has reached the store.
    pub(crate) id: Cell<Option<NodeId>>,
    pub(crate) service: RefCell<Option<Service>>,
    /// How many faults now pause it, cut it off from the store, or silence its subscription.
    pub(crate) pauses: Cell<u32>,
    pub(crate) cuts: Cell<u32>,
    pub(crate) lost_subscriptions: Cell<u32>,
    /// Everything that the store sends it arrives this late.
    pub(crate) lag: Cell<Duration>,
    /// If this is set, its store calls fail and are carried out that much later.
    pub(crate) call_delay: Cell<Option<Duration>>,
    /// Its next append panics, inside the actor that makes it.
    pub(crate) panics_on_append: Cell<bool>,
    node: RefCell<Option<Node>>,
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
    pub fn start(world: &Rc<World>, role: Role) -> Rc<Self> {
        let number = world.processes.borrow().len();
        let process = Rc::new(Self {
            name: format!("{}{number}", role.name()),
            role,
            number,
            id: Cell::default(),
            node: RefCell::default(),
            lag: Cell::default(),
            call_delay: Cell::default(),
            service: RefCell::default(),
            pauses: Cell::new(0),
            cuts: Cell::new(0),
            lost_subscriptions: Cell::new(0),
            panics_on_append: Cell::new(false),
            is_alive: Cell::new(true),
            paused_tasks: RefCell::default(),
            tasks: RefCell::default(),
        });
        world.trace(format_args!("start {}", process.name));
        world.processes.borrow_mut().push(process.clone());
        let spawner = process.clone();
        // No two machines agree on the date.
        let (date, began) = (DATE + world.millis(0..100), world.began);
        let host = Host {
            backend: network::backend(world, &process),
            spawn: Rc::new(move |task| spawner.spawn(task)),
            rng: RefCell::new(world.fork_rng()),
            time_of_day: Box::new(move || date + began.elapsed()),
            shards: world.options.shards,
        };
        let (this, tokens, grace) = (process.clone(), world.tokens.clone(), world.options.grace);
        let tracer = world.clone();
        process.spawn(Box::pin(async move {
            let node = Node::connect(host, role).await.expect("the settings are right");
            tracer.trace(format_args!("{} is {}", this.name, node.id()));
            this.id.set(Some(node.id()));
            this.node.replace(Some(node.clone()));
            this.service.replace(Some(match role {
                Role::Lobby => Service::Lobby(Lobby::start(
                    node,
                    picas_lobby::Settings {
                        ladder: Default::default(),
                        host_site: Default::default(),
                        webhook: None,
                        grace,
                        prune_logs_after: None,
                        socket_url: None,
                        base_path: Default::default(),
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
                        max_matches: 25_000,
                    },
                )),
                Role::Presence => Service::Presence(Presence::start(
                    node,
                    picas_presence::Settings { tokens, max_sockets: 20_000, guests: true },
                )),
            }));
        }));
        process
    }

    pub(crate) fn spawn(self: &Rc<Self>, mut task: LocalBoxFuture<'static, ()>) {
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
        if tasks.len() == tasks.capacity() {
            tasks.retain(|task| !task.is_finished());
            let live = tasks.len();
            tasks.reserve(live);
        }
        tasks.push(spawn_local(gated).abort_handle());
    }

    /// Puts a message on the bus in this process's name.
    pub fn send(&self, to: &Process, message: &ToPresence) {
        let node = self.node.borrow();
        node.as_ref()
            .expect("a started sender")
            .send(to.id.get().expect("a started peer"), message);
    }

    pub(crate) fn service(&self) -> Option<Service> {
        self.service.borrow().clone()
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive.get()
    }

    /// Returns what `/readyz` would say.
    pub fn is_ready(&self) -> bool {
        self.node.borrow().as_ref().is_some_and(Node::is_ready)
    }

    pub(crate) fn is_healthy(&self) -> bool {
        let faults = self.pauses.get() + self.cuts.get() + self.lost_subscriptions.get();
        faults == 0 && self.lag.get().is_zero() && self.is_ready()
    }

    pub(crate) fn wake(&self) {
        self.paused_tasks.take().into_iter().for_each(Waker::wake);
    }

    pub(crate) fn kill(&self) {
        self.is_alive.set(false);
        self.tasks.take().iter().for_each(AbortHandle::abort);
        self.service.take();
        self.node.take();
    }

    /// Drains the process and then ends it, as SIGTERM does.
    pub(crate) fn terminate(self: &Rc<Self>) {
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
