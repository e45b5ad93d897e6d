//! Who is online, waiting and playing, summed from every node's statistics, and whether there is room for more.

use std::cmp::Reverse;
use std::rc::Rc;

use picas_cluster::NodeId;
use picas_protocol::http::{Activity, LiveMatches};
use picas_protocol::{ErrorCode, Failure, MatchId};
use picas_runtime::limit;
use picas_schema::maintenance;
use picas_schema::stats::{self, MOST_LISTED};
use picas_store::StoreError;

use crate::Lobby;
use crate::seek::keep_longest;
use crate::service::LobbyError;

/// Enough to find the one node in ten that has room, all but once in a thousand times.
const MAX_DRAWS: usize = 64;

pub struct Overview {
    pub activity: Activity,
    pub live: LiveMatches,
    /// Match nodes that want no new matches.
    full: Vec<NodeId>,
}

impl Lobby {
    pub(crate) async fn overview(&self) -> Result<Rc<Overview>, StoreError> {
        self.0.overview.get(self.read_overview()).await
    }

    pub(crate) async fn require_open(&self) -> Result<(), LobbyError> {
        let message = "the server is under maintenance, and starts no new matches";
        match self.overview().await?.activity.maintenance {
            Some(_) => Err(Failure::new(ErrorCode::Maintenance, message).into()),
            None => Ok(()),
        }
    }

    /// An id for a new match, in a shard whose owner has room.
    pub(crate) async fn draw_match_id(&self) -> Result<MatchId, LobbyError> {
        self.require_open().await?;
        if self.0.recorder.is_overloaded() {
            limit::count_hit("results_waiting");
            return Err(Failure::server_full().into());
        }
        let (node, overview) = (&self.0.node, self.overview().await?);
        let mut drawn = (0..MAX_DRAWS).map(|_| MatchId::random(&mut *node.rng()));
        drawn
            .find(|&id| node.owner(id.as_str()).is_none_or(|owner| !overview.full.contains(&owner)))
            .ok_or_else(|| {
                limit::count_hit("matches_per_node");
                Failure::server_full().into()
            })
    }

    async fn read_overview(&self) -> Result<Overview, StoreError> {
        let node = &self.0.node;
        let (all_stats, maintenance) =
            tokio::try_join!(biased; stats::gather(node), maintenance::read(node.store()))?;
        let mut activity = Activity { online: 0, playing: 0, seeks: Vec::new(), maintenance };
        let (mut public, mut total, mut full) = (Vec::new(), 0, Vec::new());
        for (id, stats) in all_stats {
            full.extend(stats.is_full.then_some(id));
            activity.online += stats.online;
            activity.playing += stats.playing;
            activity.seeks.extend(stats.queues);
            total += stats.public_count;
            public.extend(stats.public);
        }
        keep_longest(&mut activity.seeks);
        public.sort_by_key(|(at, listed)| (Reverse(*at), listed.id));
        // For a moment after a handover, both owners list the match.
        public.dedup_by_key(|(_, listed)| listed.id);
        let matches = public.into_iter().take(MOST_LISTED).map(|(_, listed)| listed).collect();
        Ok(Overview { activity, live: LiveMatches { matches, total }, full })
    }
}
