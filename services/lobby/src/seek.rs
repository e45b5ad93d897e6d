//! Quick play. A seek is a row, and the lobby that has its terms pairs the rows in the order they came.
//!
//! Seeks never wait on each other, and any two lobbies may pair at once: both players' states
//! guard the write that seats them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::record::encode;
use picas_protocol::http::Queue;
use picas_protocol::{Done, Failure, Player, PlayerId};
use picas_rules::{BySeat, Terms};
use picas_schema::directory;
use picas_schema::message::queue_name;
use picas_schema::player_state::PlayerState;
use picas_schema::stats::{MOST_LISTED, NodeStats};
use picas_store::{Change, Key, Slot, StoreError};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};

use crate::offer_list::PUBLIC_KEPT_FOR;
use crate::pairing::{self, Candidate};
use crate::seating::{MatchSource, require_unseated};
use crate::service::LobbyError;
use crate::{Lobby, metrics};

const SEEKS: &str = "seeks";

/// How soon a seeker who has come back is noticed, or a queue whose lobby has died.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Each pass reads every seek. They pair at once, so only odd terms and absent players pile up.
const MAX_SEEKS: usize = 10_000;

/// A slow database holds a rated seek up for no longer. It then pairs with anyone.
const RATING_WITHIN: Duration = Duration::from_millis(500);

/// A seek as it is stored, under its player's id.
#[derive(Serialize, Deserialize)]
struct Seeker {
    player: Player,
    terms: Terms,
    /// Microseconds since 1970.
    at: u64,
    /// For a rated seek, unless the database was down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rating: Option<f64>,
}

impl Seeker {
    fn waited(&self, now: Duration) -> Duration {
        now.saturating_sub(Duration::from_micros(self.at))
    }
}

#[derive(Default)]
pub struct Seeks {
    has_news: Notify,
    count: std::cell::Cell<usize>,
    /// This lobby's queues, after its last pass.
    queues: RefCell<Vec<Queue>>,
}

impl Seeks {
    pub fn stats(&self) -> NodeStats {
        NodeStats { queues: self.queues.borrow().clone(), ..NodeStats::default() }
    }
}

pub fn seek_key(player: PlayerId) -> Key {
    Key::row(SEEKS, player)
}

/// Puts the longest queues first, and drops those past the limit.
pub fn keep_longest(queues: &mut Vec<Queue>) {
    queues.sort_by_key(|queue| Reverse(queue.count));
    queues.truncate(MOST_LISTED);
}

impl Lobby {
    pub(crate) async fn seek(&self, player: &Player, terms: Terms) -> Result<Done, LobbyError> {
        let mut player_state = PlayerState::current(&self.0.node, player.id).await?;
        require_unseated(&player_state)?;
        self.require_open().await?;
        self.require_eligible(player, terms, true).await?;
        let mut changes = Vec::new();
        if player_state.commitments.seek.replace(terms) != Some(terms) {
            if self.0.seeks.count.get() >= MAX_SEEKS {
                metrics::SHED.with_label_values(&["seeks"]).inc();
                return Err(Failure::server_full().into());
            }
            let (at, rating) = (
                self.0.node.time_of_day().as_micros() as u64,
                self.rating_for(player.id, terms).await,
            );
            let seeker = Seeker { player: player.clone(), terms, at, rating };
            changes.push(Change::Put(seek_key(player.id), encode(&seeker)));
        }
        self.save(&player_state, changes).await?;
        self.0.seeks.has_news.notify_one();
        Ok(Done::default())
    }

    async fn rating_for(&self, player: PlayerId, terms: Terms) -> Option<f64> {
        let records =
            self.records().ok().filter(|_| terms.is_rated() && self.0.database_is_up.get())?;
        Some(
            timeout(RATING_WITHIN, records.rating(player, terms.format())).await.ok()?.ok()?.rating,
        )
    }

    pub(crate) async fn unseek(&self, player: PlayerId) -> Result<Done, LobbyError> {
        let mut player_state = PlayerState::read(&self.0.node, player).await?;
        player_state.commitments.seek = None;
        self.save(&player_state, vec![Change::Delete(seek_key(player))]).await?;
        self.0.seeks.has_news.notify_one();
        Ok(Done::default())
    }

    pub(crate) async fn keep_pairing(self) {
        let mut away_since = FxHashMap::default();
        loop {
            let next_sweep = Instant::now() + SWEEP_EVERY;
            let _ = self.pass(&mut away_since, true).await;
            while Instant::now() < next_sweep
                && timeout_at(next_sweep, self.0.seeks.has_news.notified()).await.is_ok()
            {
                let _ = self.pass(&mut away_since, false).await;
            }
        }
    }

    /// Only a sweep looks again for those who were away.
    async fn pass(
        &self,
        away_since: &mut FxHashMap<PlayerId, Instant>,
        is_sweep: bool,
    ) -> Result<(), StoreError> {
        let node = &self.0.node;
        let rows = node.store().scan(Slot::Lobby, SEEKS).await?;
        self.0.seeks.count.set(rows.len());
        let mut seekers: Vec<Seeker> =
            rows.iter().filter_map(|(_, row)| serde_json::from_str(row).ok()).collect();
        seekers.retain(|it| {
            node.lobby_for(&queue_name(&it.terms)) == Some(node.id())
                && (is_sweep || !away_since.contains_key(&it.player.id))
        });
        seekers.sort_unstable_by_key(|it| (it.at, it.player.id));
        let here = directory::are_online(node, seekers.iter().map(|it| it.player.id)).await?;

        let were_away = if is_sweep { std::mem::take(away_since) } else { FxHashMap::default() };
        let mut queues = BTreeMap::<_, Vec<_>>::new();
        for (seeker, is_here) in seekers.iter().zip(here) {
            let player = seeker.player.id;
            let since = were_away.get(&player).copied().unwrap_or_else(Instant::now);
            if is_here {
                queues.entry(queue_name(&seeker.terms)).or_default().push(seeker);
            } else if self.away_by_choice(since) < PUBLIC_KEPT_FOR
                || self.unseek(player).await.is_err()
            {
                away_since.insert(player, since);
            }
        }

        let (mut pairs, mut waiting) = (Vec::new(), Vec::new());
        for queue in queues.values() {
            let found = pairing::pairs(queue.iter().map(|it| Candidate {
                rating: it.rating,
                waited: it.waited(self.0.node.time_of_day()),
            }));
            let count = (queue.len() - 2 * found.len()) as u64;
            waiting.extend((count > 0).then(|| Queue { terms: queue[0].terms.into(), count }));
            pairs.extend(found.into_iter().map(|pair| self.pair(pair.map(|place| queue[place]))));
        }
        if join_all(pairs).await.iter().any(|outcome| matches!(outcome, Err(LobbyError::Raced))) {
            self.0.seeks.has_news.notify_one();
        }
        metrics::SEEKS.set(waiting.iter().map(|queue| queue.count as i64).sum());
        keep_longest(&mut waiting);
        self.0.seeks.queues.replace(waiting);
        Ok(())
    }

    async fn pair(&self, pair: [&Seeker; 2]) -> Result<(), LobbyError> {
        let (terms, [zero, one]) =
            (pair[0].terms, pair.map(|it| PlayerState::read(&self.0.node, it.player.id)));
        let player_states: [PlayerState; 2] = tokio::try_join!(biased; zero, one)?.into();
        // Whatever changed their seek has also asked for another pass, or the sweep will make it.
        if player_states.iter().all(|it| it.commitments.seek == Some(terms)) {
            self.seat(
                BySeat(pair.map(|it| it.player.clone())),
                player_states,
                terms,
                MatchSource::Seek,
            )
            .await?;
            pair.iter().for_each(|seeker| {
                metrics::PAIRING_WAIT
                    .observe(seeker.waited(self.0.node.time_of_day()).as_secs_f64())
            });
        }
        Ok(())
    }
}
