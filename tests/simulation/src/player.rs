//! Players and a spectator who act at random.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{Command, Digits, Format, Level, MatchId, OfferId, Terms, TournamentId, View};
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::{sleep, timeout};

use crate::client::{Client, State};
use crate::world::World;

pub const TERMS: Terms =
    Terms { length: 4, repeats: true, format: Format::Totals, clock_ms: 8_000, rated: false };

/// The secrets by seat. A guess that should crack uses them; any other begins with 9.
const SECRETS: [&str; 2] = ["0042", "1337"];

/// A match has this many guesses from its winner at most.
const GUESSES: u64 = 4;

/// How long a player stays once no match is to be started, in case one was on its way.
const LINGER: Duration = Duration::from_secs(1);

struct Player {
    world: Rc<World>,
    client: Client,
    /// The pair's open offer. The first of the two makes it, and the second takes it.
    offer: Rc<Cell<Option<OfferId>>>,
    is_host: bool,
    tournament: Option<TournamentId>,
}

pub fn pair(world: &Rc<World>) -> [JoinHandle<()>; 2] {
    let offer = Rc::<Cell<_>>::default();
    [true, false].map(|is_host| {
        let client = Client::start(world, None);
        let offer = offer.clone();
        spawn_local(Player { world: world.clone(), client, offer, is_host, tournament: None }.run())
    })
}

/// A player who mostly stays in this tournament, and joins it again whenever they are left out.
pub fn entrant(world: &Rc<World>, id: TournamentId) -> JoinHandle<()> {
    let (client, offer) = (Client::start(world, None), Rc::default());
    spawn_local(
        Player { world: world.clone(), client, offer, is_host: true, tournament: Some(id) }.run(),
    )
}

/// Watches one live match after another.
pub async fn spectate(world: Rc<World>) {
    let client = Client::start(&world, None);
    loop {
        sleep(world.millis(200..3000)).await;
        let live = world.recorder.borrow().live_matches();
        if let Some(id) = world.pick(live) {
            let _ = client.call(Command::Watch { r#match: id.to_string() }).await;
        }
    }
}

/// The number of the player's next move, if the match awaits it.
fn awaited_move(view: &View) -> Option<u64> {
    let mine = &view.seats[usize::from(view.you?)];
    (!mine.ready || view.turn == view.you).then_some(u64::from(mine.ready) + mine.row_count)
}

fn shown(state: &State) -> Option<&View> {
    state.live().filter(|_| state.is_shown)
}

impl Player {
    async fn run(self) {
        let (world, client) = (&self.world, &self.client);
        let has_match = async |limit| {
            timeout(limit, client.until(|state| state.live().map(drop))).await.is_ok()
        };
        loop {
            while let Some(id) = client.state().live().map(|view| view.id) {
                tokio::select! {
                    biased;
                    () = client.until(|state| state.live().is_none_or(|view| view.id != id).then_some(())) => {}
                    () = self.play(id) => {}
                    () = self.reconnect_at_random() => {}
                }
            }
            if !world.is_winding_down.get() {
                if !has_match(world.millis(100..700)).await {
                    tokio::select! {
                        biased;
                        () = client.until(|state| state.live().map(drop)) => {}
                        () = self.find_match() => {}
                    }
                }
                continue;
            }
            tokio::select! {
                biased;
                () = client.until(|state| state.live().map(drop)) => {}
                _ = client.call(Command::Unseek) => {}
            }
            if !has_match(LINGER).await {
                return;
            }
        }
    }

    /// All the ways of starting a match are mixed, so that they race.
    async fn find_match(&self) {
        if let Some(tournament) = self.tournament.filter(|_| !self.world.one_in(20)) {
            let tournament = tournament.to_string();
            let command = match self.world.draw(0..40) {
                0 => Command::Leave { tournament },
                1 => Command::Practice { terms: TERMS, level: Level::Easy, keep_seek: false },
                _ => Command::Join { tournament },
            };
            let _ = self.client.call(command).await;
            return;
        }
        let last = self.client.state().view.map(|view| view.id.to_string());
        let command = match (self.world.draw(0..12), last, self.offer.get()) {
            (0, ..) => Command::Practice { terms: TERMS, level: Level::Easy, keep_seek: false },
            (1..4, ..) => Command::Seek { terms: TERMS },
            (4..8, Some(r#match), _) => Command::Rematch { r#match },
            _ if self.is_host => Command::Offer { terms: TERMS, private: true },
            (.., Some(offer)) => Command::Accept { offer: offer.to_string() },
            (.., None) => return,
        };
        if let Ok(done) = self.client.call(command).await {
            self.offer.set(done.offer.or(self.offer.get()));
        }
    }

    async fn play(&self, id: MatchId) {
        let (world, mut made) = (&self.world, None);
        loop {
            let next = |state: &State| {
                let view = shown(state)?;
                let number = awaited_move(view).filter(|&number| Some(number) > made)?;
                Some((
                    number,
                    usize::from(view.you?),
                    view.seats.iter().any(|seat| seat.player.bot.is_some()),
                ))
            };
            let (number, seat, is_against_bot) = self.client.until(next).await;
            sleep(match world.draw(0..60) {
                0 => Duration::from_secs(3600),
                1..7 => world.millis(1500..4000),
                _ => world.millis(1..900),
            })
            .await;
            self.client.until(|state| shown(state).map(drop)).await;

            let (r#match, digits) = (id.to_string(), |text: &str| Digits(text.into()));
            let command = match number {
                GUESSES.. if is_against_bot => Command::Resign { r#match },
                _ if world.one_in(60) => Command::Resign { r#match },
                0 => Command::Ready { r#match, secret: digits(SECRETS[seat]) },
                GUESSES.. => {
                    Command::Guess { r#match, index: number - 1, digits: digits(SECRETS[1 - seat]) }
                }
                _ => Command::Guess {
                    r#match,
                    index: number - 1,
                    digits: digits(&format!("9{:03}", world.draw(0..1000))),
                },
            };
            made = Some(number);
            let _ = self.client.call(command).await;
        }
    }

    /// Now and then changes nodes, leaves for a moment or for longer than the grace period, or
    /// decides to stay away after the next lost socket.
    async fn reconnect_at_random(&self) {
        let (world, client) = (&self.world, &self.client);
        loop {
            sleep(world.millis(0..9000)).await;
            client.until(|state| shown(state).map(drop)).await;
            match world.draw(0..200) {
                0 => client.pause_after_loss(Duration::from_secs(70)),
                1..20 => client.pause_after_loss(world.millis(2000..7000)),
                20..50 => client.leave(world.millis(3000..6000)),
                50..100 => client.change_node(),
                _ => client.leave(world.millis(0..1500)),
            }
        }
    }
}
