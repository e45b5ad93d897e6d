//! One simulated player, with a socket.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_client::{Client, Error, Settings};
use picas_history::SocketEvent;
use picas_protocol::http::Credentials;
use picas_protocol::record::Profile;
use picas_protocol::{Command, Done, PlayerId};
use tokio::sync::{Mutex, Semaphore, mpsc};
use tokio::time::{Instant, sleep, sleep_until};

use super::listener::Listener;
use super::login::Logins;
use super::recorder::Recorders;
use super::records::{self, Ledger};
use super::run::Run;
use crate::figures::step::Step;
use crate::scenario::weights::Identity;
use crate::value::LONGEST;

/// The client reads at most about this many messages before it yields, and the listener then empties
/// the queue.
const UPDATES_QUEUED: usize = 256;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// Passwords are slow to check, so they may hold only some of the connections for HTTP.
static PASSWORDS_AT_ONCE: Semaphore = Semaphore::const_new(32);

/// A player or a spectator. Dropping it closes its socket.
pub struct Player {
    pub id: PlayerId,
    pub identity: Identity,
    pub token: String,
    pub client: Client,
    pub listener: Rc<Listener>,
    /// `None` if the server has no database.
    pub ledger: Option<Ledger>,
    /// How many daily codes they have begun.
    pub dailies: Cell<u32>,
    /// Held while a guess is on its way, so that a storm waits for it and is not timed as its latency.
    pub socket_in_use: Mutex<()>,
    has_left: Cell<bool>,
    run: Rc<Run>,
}

/// Makes new players, and numbers them.
pub struct Arrivals {
    run: Rc<Run>,
    logins: Logins,
    recorders: Rc<Recorders>,
    /// How many players of each kind have been made.
    made: [Cell<u32>; 3],
}

impl Arrivals {
    pub fn new(run: Rc<Run>, logins: Logins) -> Self {
        Self { run, logins, recorders: Rc::default(), made: Default::default() }
    }

    /// Logs a player in, and connects them.
    pub async fn arrive(&self, identity: Identity, due: Instant) -> Option<Rc<Player>> {
        let (run, made) = (&self.run, &self.made[identity as usize]);
        let turn = self.made.iter().map(|made| made.get() as usize).sum();
        let number = made.replace(made.get() + 1);
        let connect =
            async { self.connect(self.log_in(identity, number).await, identity, turn).await };
        let mut player = run
            .time(Step::Connect, due, Box::pin(connect))
            .await?
            .inspect_err(|error| run.count_error(error))
            .ok()?;
        if run.server.has_records {
            let before = match identity {
                Identity::Guest => None,
                _ => Some(Box::pin(player.settled_profile()).await?),
            };
            player.ledger = Some(Ledger::open(run, player.id, before));
        }
        let player = Rc::new(player);
        if let Some(storm) = run.storm().filter(|&at| at > Instant::now()) {
            let (task_run, player) = (run.clone(), Rc::downgrade(&player));
            run.playing.spawn(async move {
                task_run.sleep_until(storm).await;
                let Some(player) = player.upgrade() else { return };
                let _in_use = player.socket_in_use.lock().await;
                if !task_run.is_cut_short() && !player.has_left() {
                    Box::pin(player.drop_connection(storm)).await;
                }
            });
        }
        Some(player)
    }

    async fn log_in(&self, identity: Identity, number: u32) -> Credentials {
        let (run, began) = (&self.run, Instant::now());
        loop {
            let permit = match identity {
                Identity::Account => PASSWORDS_AT_ONCE.acquire().await.ok(),
                _ => None,
            };
            match run.in_turn(self.logins.log_in(&run.server.api, identity, number)).await {
                Ok((credentials, step)) => {
                    run.record(step, began);
                    return credentials;
                }
                Err(error) => run.count_error(&error),
            }
            drop(permit);
            sleep(ASK_AGAIN_AFTER).await;
        }
    }

    /// Consecutive turns connect to different nodes, so the two players of a match usually do too.
    async fn connect(
        &self,
        credentials: Credentials,
        identity: Identity,
        turn: usize,
    ) -> Result<Player, Error> {
        let (run, id, token) = (self.run.clone(), credentials.player.id, credentials.token);
        let (mut urls, from) = (run.server.socket_urls.clone(), &run.scenario.from);
        let choices = urls.len();
        urls.rotate_left(turn % choices);
        let (updates, heard) = mpsc::channel(UPDATES_QUEUED);
        let from = from.get(turn / choices % from.len().max(1)).copied();
        let settings =
            Settings { from, updates: Some(updates), ..Settings::new(urls, token.clone()) };
        let client = Client::start(settings);
        let listener = Listener::start(run.clone(), self.recorders.clone(), id, heard);
        client.until(|state| state.connected.then_some(())).await?;
        let (ledger, socket_in_use, has_left) = Default::default();
        Ok(Player {
            id,
            identity,
            token,
            client,
            listener,
            ledger,
            dailies: Cell::new(0),
            socket_in_use,
            has_left,
            run,
        })
    }
}

impl Player {
    /// Sends a command, and times its answer. Any refusal is counted by the listener, and not here.
    pub async fn call(&self, command: Command) -> Result<Done, Error> {
        let (step, sent) = (Step::of(&command), Instant::now());
        let answer = self.client.call(command).await;
        self.run.note_answer(sent.elapsed());
        // Fast refusals would improve the figures.
        if let Some(step) = step.filter(|_| answer.is_ok()) {
            self.run.record(step, sent);
        }
        answer
    }

    /// Tells the player's ledger that they are about to ask for a match.
    pub fn expect_match(&self) {
        self.ledger.iter().for_each(Ledger::expect_match);
    }

    /// Drops the socket, and waits until the next is welcomed. Returns when that was due.
    pub async fn drop_connection(&self, at: Instant) -> Option<Instant> {
        let before = self.client.read(|state| state.connections);
        let due = at + self.run.scenario.down_for;
        self.listener.note_socket(Instant::now(), SocketEvent::Left);
        self.client.drop_socket(due - Instant::now()).await.ok()?;
        sleep_until(due).await;
        let back = self.client.until(|state| (state.connections > before).then_some(()));
        let back = self.run.time(Step::Connect, due, back).await;
        self.listener.note_wait(due);
        back?.ok().map(|()| due)
    }

    /// Drops the socket for good.
    pub async fn leave(&self) {
        let _in_use = self.socket_in_use.lock().await;
        self.has_left.set(true);
        // A client that is between two sockets would ignore the request.
        let _ =
            self.run.with_timeout(self.client.until(|state| state.connected.then_some(()))).await;
        self.listener.note_socket(Instant::now(), SocketEvent::Left);
        let _ = self.client.drop_socket(LONGEST).await;
    }

    pub fn has_left(&self) -> bool {
        self.has_left.get()
    }

    /// Returns an account's profile, once no result of an earlier run can still change it.
    async fn settled_profile(&self) -> Option<Profile> {
        let (run, now) = (&self.run, Instant::now());
        let (live, last) = self.client.read(|state| (state.welcomed_match, state.last_match));
        if let Some(id) = live {
            run.with_timeout(self.listener.next_match()).await?;
            let _ = run
                .with_timeout(self.client.call(Command::Resign { r#match: id.to_string() }))
                .await?;
        }
        if let Some(id) = live.or(last)
            && run.in_turn(run.server.api.record(id)).await.is_err()
        {
            records::await_record(run, id, now, now + run.scenario.patience).await?;
        }
        run.in_turn(run.server.api.profile(self.id))
            .await
            .inspect_err(|error| run.count_error(error))
            .ok()
    }
}
