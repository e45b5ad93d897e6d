//! Keeps this lobby's pools in step with the store, and starts the matches that they yield.
//!
//! The work does not grow with the number of seeks that wait. Each seek is read when it is made and
//! when it is paired. Besides that, a fixed number a second are checked, to find the players who have
//! left or come back, and the seeks that were changed through another lobby.
//!
//! It does no harm if two lobbies pair the same queue for a moment, because the write that seats two
//! players fails if the state of either has changed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::{Node, NodeId, Role};
use picas_protocol::PlayerId;
use picas_protocol::http::Queue;
use picas_rules::{BySeat, Format, PairedBy, Terms};
use picas_schema::message::queue_name;
use picas_schema::player_state::PlayerState;
use picas_schema::seek::{self, Seek};
use picas_schema::stats::MOST_LISTED;
use picas_schema::{directory, revision};
use picas_store::StoreError;
use tokio::sync::Notify;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout_at};

use super::absence::{PUBLIC_KEPT_FOR, time_away};
use super::pools::Pools;
use super::seating::MatchStarter;
use super::writes::{cancel_seek, save};
use crate::error::LobbyError;
use crate::metrics;

/// The length, repeats, format and clock of each preset in `web/features/lobby/quick-play.js`. Two players who
/// seek on any other terms have a queue to themselves, and so have chosen each other.
const PRESETS: [(u8, bool, Format, i64); 4] = [
    (5, true, Format::Positional, 300_000),
    (4, true, Format::Positional, 60_000),
    (4, false, Format::Totals, 600_000),
    (5, true, Format::Totals, 900_000),
];

const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// How many connected seekers each sweep checks, and how many absent ones. It also checks one more of
/// each for every new seek, so that absent seekers are dropped as fast as they can come.
const CHECKED_PER_SWEEP: usize = 100;

/// The whole table is read again after this long for each of its rows, and at most once a sweep.
const SCAN_PAUSE_PER_ROW: Duration = Duration::from_millis(2);

/// How many seeks one pass reads, and how many pairs it makes.
const AT_ONCE: usize = 512;

/// A cancelled match against a bot normally ends in a few milliseconds. We look this many times, with
/// this pause, and then leave the pair to the next sweep.
const CANCEL_LOOKS: usize = 5;
const CANCEL_PAUSE: Duration = Duration::from_millis(20);

/// What became of a pair that the pools proposed.
enum Attempt {
    Started,
    /// One of them has blocked the other.
    Blocked,
    /// One of them is still in a match against a bot.
    Postponed,
}

pub struct Pairer {
    node: Node,
    starter: Rc<MatchStarter>,
    pools: RefCell<Pools>,
    /// The players whose seek may differ from what the pools have.
    to_read: RefCell<BTreeSet<PlayerId>>,
    new_seeks: Cell<usize>,
    wake: Notify,
}

impl Pairer {
    pub fn new(node: Node, starter: Rc<MatchStarter>) -> Self {
        let (pools, to_read, new_seeks, wake) = Default::default();
        Self { node, starter, pools, to_read, new_seeks, wake }
    }

    /// How many seeks wait in this lobby's queues.
    pub fn waiting(&self) -> usize {
        self.pools.borrow().len()
    }

    pub fn queues(&self) -> Vec<Queue> {
        self.pools.borrow().longest(MOST_LISTED)
    }

    /// Notes that this player's seek has been written.
    pub fn note_change(&self, player: PlayerId) {
        self.new_seeks.update(|count| count + 1);
        self.read_again([player]);
    }

    fn read_again(&self, players: impl IntoIterator<Item = PlayerId>) {
        self.to_read.borrow_mut().extend(players);
        self.wake.notify_one();
    }

    fn is_ours(&self, seek: &Seek) -> bool {
        self.node.lobby_for(&queue_name(&seek.terms)) == Some(self.node.id())
    }

    /// Makes a pass whenever a seek changes, and a sweep every second.
    pub async fn keep_pairing(&self) {
        loop {
            let next_sweep = Instant::now() + SWEEP_EVERY;
            {
                let mut pools = self.pools.borrow_mut();
                self.read_again(pools.longest_unchecked(CHECKED_PER_SWEEP + self.new_seeks.take()));
                pools.reconsider();
            }
            while Instant::now() < next_sweep
                && timeout_at(next_sweep, self.wake.notified()).await.is_ok()
            {
                let has_succeeded = self.read_changes().await.is_ok() && self.start_matches().await;
                if has_succeeded
                    && (!self.to_read.borrow().is_empty() || self.pools.borrow().has_changed())
                {
                    self.wake.notify_one();
                }
                metrics::SEEKS.set(self.pools.borrow().connected() as i64);
            }
        }
    }

    /// Reads the whole table now and then, and at once when the queues may have changed hands. That
    /// includes an outage of our own, during which another lobby may have had them.
    pub async fn keep_scanning(&self) {
        let (mut due, mut earlier) = (Instant::now(), [None, None]);
        loop {
            let mut serving: Vec<NodeId> = self.node.alive(Role::Lobby);
            serving.retain(|&lobby| self.node.is_serving(lobby));
            let present = Some((serving, (!self.node.is_down()).then(|| self.node.downtime())));
            // We read twice after a change, as other nodes go on using the old owner for a moment.
            if Instant::now() >= due || earlier.iter().any(|earlier| *earlier != present) {
                let rows = self.scan().await.unwrap_or(0);
                due = Instant::now() + SCAN_PAUSE_PER_ROW * rows;
            }
            earlier = [earlier[1].take(), present];
            sleep(SWEEP_EVERY).await;
        }
    }

    /// Has every seek read again that differs between the table and the pools. Returns the table's size.
    async fn scan(&self) -> Result<u32, StoreError> {
        let mut differing: BTreeSet<_> = self.pools.borrow().players().collect();
        let mut rows = 0;
        for seek in seek::list(&self.node).await? {
            match self.is_ours(&seek) {
                true if self.pools.borrow().has(&seek) => _ = differing.remove(&seek.player.id),
                true => _ = differing.insert(seek.player.id),
                false => {}
            }
            rows += 1;
            if rows % AT_ONCE == 0 {
                yield_now().await;
            }
        }
        self.read_again(differing);
        Ok(rows as u32)
    }

    /// Brings the pools up to date for some of the players in `to_read`, and drops the seeks of those
    /// who have been away too long.
    async fn read_changes(&self) -> Result<(), StoreError> {
        let players: Vec<_> =
            std::iter::from_fn(|| self.to_read.borrow_mut().pop_first()).take(AT_ONCE).collect();
        if players.is_empty() {
            return Ok(());
        }
        let found = self
            .read(&players)
            .await
            .inspect_err(|_| self.to_read.borrow_mut().extend(&players))?;
        let mut expired = Vec::new();
        for (player, found) in players.into_iter().zip(found) {
            let mut pools = self.pools.borrow_mut();
            let Some((seek, is_online)) = found else {
                pools.remove(player);
                continue;
            };
            let away_since = pools.put(&seek, is_online, Instant::now());
            expired.extend(
                away_since
                    .filter(|&since| time_away(&self.node, since) >= PUBLIC_KEPT_FOR)
                    .map(|_| player),
            );
        }
        let expire = async |player| {
            if cancel_seek(&self.node, player).await.is_ok() {
                self.pools.borrow_mut().remove(player);
            }
        };
        join_all(expired.into_iter().map(expire)).await;
        Ok(())
    }

    /// Each player's seek, if it is in one of our queues, and whether they are connected.
    async fn read(&self, players: &[PlayerId]) -> Result<Vec<Option<(Seek, bool)>>, StoreError> {
        let seeks = seek::find_all(&self.node, players).await?;
        let seeks: Vec<_> =
            seeks.into_iter().map(|seek| seek.filter(|seek| self.is_ours(seek))).collect();
        let seekers = seeks.iter().flatten().map(|seek| seek.player.id);
        let mut online = directory::are_online(&self.node, seekers).await?.into_iter();
        Ok(seeks.into_iter().map(|seek| Some((seek?, online.next()?))).collect())
    }

    /// Returns false if matches can't start now. The next sweep then tries again.
    async fn start_matches(&self) -> bool {
        let pairs = self.pools.borrow_mut().take_pairs(self.node.time_of_day(), AT_ONCE);
        if pairs.is_empty() {
            return true;
        }
        if self.starter.require_open().await.is_err() {
            return false;
        }
        let start =
            async |(terms, pair): (Terms, [PlayerId; 2])| match self.start_match(terms, pair).await
            {
                Ok(Attempt::Started) => {
                    pair.into_iter().for_each(|player| _ = self.pools.borrow_mut().remove(player));
                    true
                }
                Ok(Attempt::Blocked) => {
                    self.pools.borrow_mut().keep_apart(pair);
                    true
                }
                Ok(Attempt::Postponed) => true,
                Err(LobbyError::Conflict) => {
                    self.read_again(pair);
                    true
                }
                Err(_) => false,
            };
        !join_all(pairs.into_iter().map(start)).await.contains(&false)
    }

    async fn start_match(&self, terms: Terms, pair: [PlayerId; 2]) -> Result<Attempt, LobbyError> {
        for _ in 1..CANCEL_LOOKS {
            match self.try_to_start(terms, pair).await? {
                Attempt::Postponed => sleep(CANCEL_PAUSE).await,
                attempt => return Ok(attempt),
            }
        }
        self.try_to_start(terms, pair).await
    }

    /// Fails with a conflict if either player has left, or no longer seeks these terms.
    async fn try_to_start(&self, terms: Terms, pair: [PlayerId; 2]) -> Result<Attempt, LobbyError> {
        let [zero, one] = pair.map(|player| PlayerState::current(&self.node, player));
        let is_blocked = revision::is_blocked(&self.node, pair);
        let (zero, one, found, is_blocked) =
            tokio::try_join!(biased; zero, one, self.read(&pair), is_blocked)?;
        if is_blocked {
            return Ok(Attempt::Blocked);
        }
        let seeks = found
            .into_iter()
            .flatten()
            .filter(|(seek, is_online)| *is_online && seek.terms == terms);
        let seeks: Vec<_> = seeks.map(|(seek, _)| seek).collect();
        let seeks = <[Seek; 2]>::try_from(seeks).map_err(|_| LobbyError::Conflict)?;
        if let Some(state) =
            [&zero, &one].into_iter().find(|state| state.commitments.seek != Some(terms))
        {
            // If the store has lost the player's record but not their row, we would try this pair for ever.
            if state.commitments.seek.is_none() {
                save(&self.node, state, vec![seek::remove(state.player)]).await?;
            }
            return Err(LobbyError::Conflict);
        }
        let mut draft = self
            .starter
            .draft(BySeat(seeks.each_ref().map(|seek| seek.player.clone())), terms)
            .await?;
        let seats: Vec<_> =
            [&zero, &one].iter().filter_map(|state| state.commitments.seat).collect();
        if !seats.is_empty() {
            seats
                .iter()
                .filter(|seat| seat.is_against_bot())
                .for_each(|seat| self.starter.cancel(seat.id));
            return Ok(Attempt::Postponed);
        }
        draft.seating.public = true;
        if PRESETS.contains(&(terms.length(), terms.repeats(), terms.format(), terms.clock().0)) {
            draft.seating.paired_by = PairedBy::Server;
        }
        self.starter.start(draft, [zero, one], "seek").await?;
        for seek in seeks {
            metrics::PAIRING_WAIT.observe(seek.waited(self.node.time_of_day()).as_secs_f64());
        }
        Ok(Attempt::Started)
    }
}
