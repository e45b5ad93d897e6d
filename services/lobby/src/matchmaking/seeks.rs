//! Quick play. Seeks with the same terms form a queue, and each queue is assigned to one lobby, which
//! pairs its players.
//!
//! It does no harm if two lobbies pair the same queue for a moment, because the write that seats
//! two players fails if the state of either has changed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::Node;
use picas_protocol::http::Queue;
use picas_protocol::{Done, Failure, Player, PlayerId};
use picas_rules::{BySeat, Terms};
use picas_schema::directory;
use picas_schema::message::queue_name;
use picas_schema::player_state::PlayerState;
use picas_schema::seek::{self, Seek};
use picas_schema::stats::NodeStats;
use picas_store::StoreError;
use rustc_hash::FxHashMap;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};

use super::absence::{PUBLIC_KEPT_FOR, time_away};
use super::pairing::{self, Candidate};
use super::seating::MatchStarter;
use super::writes::{require_unseated, save};
use crate::activity::keep_longest;
use crate::database::Database;
use crate::error::LobbyError;
use crate::metrics;

/// How often all seeks are checked. This finds players who have reconnected, and queues that were
/// assigned to a lobby which has died.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Seeks are limited because each pass reads all of them. Most pair at once, so only those with
/// rare terms or an absent player accumulate.
const MAX_SEEKS: usize = 10_000;

/// How long a rated seek waits for the player's rating. Without a rating, it pairs with anyone.
const RATING_TIMEOUT: Duration = Duration::from_millis(500);

/// The quick-play queues.
pub struct Seeks {
    node: Node,
    starter: Rc<MatchStarter>,
    database: Rc<Database>,
    /// Asks the pairing task for another pass.
    wake: Notify,
    /// The number of seeks in the whole cluster, at the last pass.
    count: Cell<usize>,
    /// The queues of this lobby, after the last pass.
    queues: RefCell<Vec<Queue>>,
}

impl Seeks {
    pub(super) fn new(node: Node, starter: Rc<MatchStarter>, database: Rc<Database>) -> Self {
        Self {
            node,
            starter,
            database,
            wake: Notify::new(),
            count: Cell::new(0),
            queues: RefCell::default(),
        }
    }

    pub(super) fn stats(&self) -> NodeStats {
        NodeStats { queues: self.queues.borrow().clone(), ..NodeStats::default() }
    }

    pub async fn create(&self, player: &Player, terms: Terms) -> Result<Done, LobbyError> {
        let mut state = PlayerState::current(&self.node, player.id).await?;
        require_unseated(&state)?;
        self.starter.require_open().await?;
        self.starter.require_eligible(player, terms, true).await?;
        let mut changes = Vec::new();
        if state.commitments.seek.replace(terms) != Some(terms) {
            if self.count.get() >= MAX_SEEKS {
                metrics::SHED.with_label_values(&["seeks"]).inc();
                return Err(Failure::server_full().into());
            }
            let (at, rating) = (
                self.node.time_of_day().as_micros() as u64,
                self.rating_for(player.id, terms).await,
            );
            changes.push(seek::add(&Seek { player: player.clone(), terms, at, rating }));
        }
        save(&self.node, &state, changes).await?;
        self.wake.notify_one();
        Ok(Done::default())
    }

    async fn rating_for(&self, player: PlayerId, terms: Terms) -> Option<f64> {
        let records =
            self.database.records().ok().filter(|_| terms.is_rated() && self.database.is_up())?;
        Some(
            timeout(RATING_TIMEOUT, records.rating(player, terms.format()))
                .await
                .ok()?
                .ok()?
                .rating,
        )
    }

    pub async fn cancel(&self, player: PlayerId) -> Result<Done, LobbyError> {
        let mut state = PlayerState::read(&self.node, player).await?;
        state.commitments.seek = None;
        save(&self.node, &state, vec![seek::remove(player)]).await?;
        self.wake.notify_one();
        Ok(Done::default())
    }

    /// Makes a pass over the seeks whenever one changes, and a sweep every second.
    pub(super) async fn keep_pairing(&self) {
        let mut away_since = FxHashMap::default();
        loop {
            let next_sweep = Instant::now() + SWEEP_EVERY;
            let _ = self.pass(&mut away_since, true).await;
            while Instant::now() < next_sweep
                && timeout_at(next_sweep, self.wake.notified()).await.is_ok()
            {
                let _ = self.pass(&mut away_since, false).await;
            }
        }
    }

    /// Pairs the seeks in the queues that are assigned to this lobby. Players who were away at the
    /// last pass are only looked up again in a sweep.
    async fn pass(
        &self,
        away_since: &mut FxHashMap<PlayerId, Instant>,
        is_sweep: bool,
    ) -> Result<(), StoreError> {
        let node = &self.node;
        let mut seeks = seek::list(node).await?;
        self.count.set(seeks.len());
        seeks.retain(|seek| {
            node.lobby_for(&queue_name(&seek.terms)) == Some(node.id())
                && (is_sweep || !away_since.contains_key(&seek.player.id))
        });
        seeks.sort_unstable_by_key(|seek| (seek.at, seek.player.id));
        let online = directory::are_online(node, seeks.iter().map(|seek| seek.player.id)).await?;

        let were_away = if is_sweep { std::mem::take(away_since) } else { FxHashMap::default() };
        let mut queues = BTreeMap::<_, Vec<_>>::new();
        for (seek, is_online) in seeks.iter().zip(online) {
            let player = seek.player.id;
            let since = were_away.get(&player).copied().unwrap_or_else(Instant::now);
            if is_online {
                queues.entry(queue_name(&seek.terms)).or_default().push(seek);
            } else if time_away(&self.node, since) < PUBLIC_KEPT_FOR
                || self.cancel(player).await.is_err()
            {
                away_since.insert(player, since);
            }
        }

        let (mut pairs, mut waiting) = (Vec::new(), Vec::new());
        for queue in queues.values() {
            let found = pairing::pairs(queue.iter().map(|seek| Candidate {
                rating: seek.rating,
                waited: seek.waited(self.node.time_of_day()),
            }));
            let count = (queue.len() - 2 * found.len()) as u64;
            waiting.extend((count > 0).then(|| Queue { terms: queue[0].terms.into(), count }));
            pairs.extend(found.into_iter().map(|pair| self.pair(pair.map(|place| queue[place]))));
        }
        if join_all(pairs).await.iter().any(|outcome| matches!(outcome, Err(LobbyError::Conflict)))
        {
            self.wake.notify_one();
        }
        metrics::SEEKS.set(waiting.iter().map(|queue| queue.count as i64).sum());
        keep_longest(&mut waiting);
        self.queues.replace(waiting);
        Ok(())
    }

    async fn pair(&self, pair: [&Seek; 2]) -> Result<(), LobbyError> {
        let (terms, [zero, one]) =
            (pair[0].terms, pair.map(|seek| PlayerState::read(&self.node, seek.player.id)));
        let states: [PlayerState; 2] = tokio::try_join!(biased; zero, one)?.into();
        // If either seek has changed, do nothing. That change causes another pass, or the sweep does.
        if states.iter().all(|state| state.commitments.seek == Some(terms)) {
            let mut draft =
                self.starter.draft(BySeat(pair.map(|seek| seek.player.clone())), terms).await?;
            draft.seating.public = true;
            self.starter.start(draft, states, "seek").await?;
            pair.iter().for_each(|seek| {
                metrics::PAIRING_WAIT.observe(seek.waited(self.node.time_of_day()).as_secs_f64())
            });
        }
        Ok(())
    }
}
