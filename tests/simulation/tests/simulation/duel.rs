//! The set-up that every script shares: one match in play, and ways to act in it.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::{Command, Digits, Format, Level, MatchId, Reason, Terms, View};
use picas_simulation::{Client, Fault, Options, Process, World, script};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout};

pub const GRACE: Duration = Duration::from_secs(10);
pub const FOR_EVER: Duration = Duration::from_secs(3600);

pub fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// A match in play. Each player has a presence node of their own, and a third has no socket.
pub struct Duel {
    pub world: Rc<World>,
    pub id: MatchId,
    /// The player who is on turn at the start.
    pub mover: Client,
    pub rival: Client,
    pub mover_node: Rc<Process>,
    pub rival_node: Rc<Process>,
    pub spare_node: Rc<Process>,
}

/// Plays the scenario under several seeds, which vary the delays and the phases of the beats.
pub fn check(clock: Duration, scenario: impl AsyncFn(Duel)) {
    for seed in 0..4 {
        let trace = std::env::var("SEED").is_ok_and(|wanted| wanted == seed.to_string());
        let options = Options { nodes: Some(3), grace: GRACE, trace, ..Options::default() };
        let summary = script(seed, options, async |world| {
            let played = async { scenario(Duel::start(world, clock, ms(53 * seed)).await).await };
            timeout(Duration::from_secs(300), played).await.expect("the scenario to end");
        });
        assert_eq!(summary.violations, [""; 0], "SEED={seed}");
    }
}

impl Duel {
    async fn start(world: Rc<World>, clock: Duration, after: Duration) -> Self {
        sleep(ms(1000) + after).await;
        let mut nodes = world.alive(Role::Presence);
        let mut players = [0, 1].map(|node| Client::start(&world, Some(&nodes[node])));
        let terms = Terms {
            length: 4,
            repeats: true,
            format: Format::Totals,
            clock_ms: clock.as_millis() as i64,
            rated: false,
        };
        let offer =
            players[0].call(Command::Offer { terms, private: true }).await.unwrap().offer.unwrap();
        let id = players[1]
            .call(Command::Accept { offer: offer.to_string() })
            .await
            .unwrap()
            .r#match
            .unwrap();
        for (player, secret) in players.iter().zip(["0042", "1337"]) {
            player.until(|state| state.live().map(drop)).await;
            player
                .call(Command::Ready { r#match: id.to_string(), secret: Digits(secret.into()) })
                .await
                .unwrap();
        }
        if !players[0]
            .until(|state| state.live().and_then(|view| Some(Some(view.turn?) == view.you)))
            .await
        {
            players.reverse();
            nodes.swap(0, 1);
        }
        let ([mover, rival], [mover_node, rival_node, spare_node]) =
            (players, [0, 1, 2].map(|node| nodes[node].clone()));
        Self { world, id, mover, rival, mover_node, rival_node, spare_node }
    }

    pub fn owner(&self) -> Rc<Process> {
        self.world.owner(self.id)
    }

    /// Starts a fault, and does not wait for it.
    pub fn inject(&self, fault: Fault, victim: &Rc<Process>, lasting: Duration) {
        let (world, victim) = (self.world.clone(), victim.clone());
        spawn_local(async move { world.inject(fault, &victim, lasting).await });
    }

    /// Waits for the player's turn, thinks, and guesses. Returns the time that their clock lost.
    pub async fn guess(&self, player: &Client, thought: Duration) -> Duration {
        let on_turn = |view: &&View| view.turn == view.you;
        let view = player.until(|state| state.live().filter(on_turn).cloned()).await;
        let seat = usize::from(view.you.unwrap());
        sleep(thought).await;
        let index = view.seats[seat].row_count;
        player
            .call(Command::Guess {
                r#match: self.id.to_string(),
                index,
                digits: Digits("9999".into()),
            })
            .await
            .unwrap();
        let after = player
            .until(|state| state.view.clone().filter(|view| view.seats[seat].row_count > index))
            .await;
        ms(view.clocks_ms[seat].saturating_sub(after.clocks_ms[seat]))
    }

    pub async fn resign(&self) {
        self.mover.call(Command::Resign { r#match: self.id.to_string() }).await.unwrap();
    }

    /// The mover starts a match against a bot, and must be shown it within this time.
    pub async fn practise(&self, within: Duration) {
        let terms = self.mover.state().view.unwrap().terms;
        self.mover
            .call(Command::Practice { terms, level: Level::Easy, keep_seek: false })
            .await
            .unwrap();
        let shown = self.mover.until(|state| state.live().map(drop));
        timeout(within, shown).await.expect("a view of the new match");
    }

    /// Waits until the player is told of their win, which must come `due` after `since`.
    pub async fn wins(
        &self,
        winner: &Client,
        reason: Reason,
        since: Instant,
        due: Duration,
        within: Duration,
    ) {
        let view =
            winner.until(|state| state.view.clone().filter(|view| view.result.is_some())).await;
        assert_eq!(
            view.result.map(|result| (result.winner, result.reason)),
            Some((view.you, reason))
        );
        assert!(
            since.elapsed().abs_diff(due) <= within,
            "it came after {:?}, not {due:?}",
            since.elapsed()
        );
    }
}

#[track_caller]
pub fn assert_near(actual: Duration, expected: Duration) {
    assert!(actual.abs_diff(expected) <= ms(500), "{actual:?} is not near {expected:?}");
}
