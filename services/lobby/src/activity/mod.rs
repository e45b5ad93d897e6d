//! Who is online, waiting and playing, added up from every node's statistics.

use std::cmp::Reverse;
use std::rc::Rc;

use picas_cluster::{Node, NodeId};
use picas_protocol::http::{Activity, LiveMatches, Queue};
use picas_protocol::tournament::{Tournament, TournamentList};
use picas_schema::stats::{self, MOST_LISTED};
use picas_schema::{maintenance, revision};
use picas_store::StoreError;

use crate::api::{Call, Operation, Routes};
use crate::error::LobbyError;
use crate::ttl_cache::TtlCache;

/// The state of the whole cluster at one moment.
pub struct Overview {
    pub activity: Activity,
    pub live: LiveMatches,
    pub tournaments: Vec<Tournament>,
    /// The match nodes that want no new matches.
    pub full_nodes: Vec<NodeId>,
}

/// Keeps a recent [`Overview`], so that requests don't each read the store.
pub struct ActivityCache {
    node: Node,
    cache: TtlCache<Overview>,
    tournaments: TtlCache<TournamentList>,
}

impl ActivityCache {
    pub fn new(node: Node) -> Self {
        Self { node, cache: TtlCache::default(), tournaments: TtlCache::default() }
    }

    pub async fn overview(&self) -> Result<Rc<Overview>, StoreError> {
        self.cache.get(self.read_overview()).await
    }

    async fn read_overview(&self) -> Result<Overview, StoreError> {
        let node = &self.node;
        let (all_stats, maintenance) =
            tokio::try_join!(biased; stats::gather(node), maintenance::read(node.store()))?;
        let mut activity = Activity { online: 0, playing: 0, seeks: Vec::new(), maintenance };
        let (mut public, mut total, mut full_nodes) = (Vec::new(), 0, Vec::new());
        let mut tournaments = Vec::new();
        for (id, stats) in all_stats {
            tournaments.extend(stats.tournaments);
            full_nodes.extend(stats.is_full.then_some(id));
            activity.online += stats.online;
            activity.playing += stats.playing;
            activity.seeks.extend(stats.queues);
            total += stats.public_count;
            public.extend(stats.public);
        }
        keep_longest(&mut activity.seeks);
        public.sort_by_key(|(at, listed)| (Reverse(*at), listed.id));
        // For a moment after a handover, both the old and the new owner list the match.
        public.dedup_by_key(|(_, listed)| listed.id);
        let matches = public.into_iter().take(MOST_LISTED).map(|(_, listed)| listed).collect();
        tournaments.sort_by_key(|listed| listed.id);
        tournaments.dedup_by_key(|listed| listed.id);
        stats::keep_foremost(&mut tournaments);
        Ok(Overview { activity, live: LiveMatches { matches, total }, tournaments, full_nodes })
    }

    async fn read_tournaments(&self) -> Result<TournamentList, StoreError> {
        let mut tournaments = self.overview().await?.tournaments.clone();
        let hosts = tournaments.iter_mut().map(|listed| &mut listed.host);
        revision::update_names(&self.node, hosts).await?;
        Ok(TournamentList { tournaments })
    }
}

/// Puts the longest queues first, and drops those past the limit.
fn keep_longest(queues: &mut Vec<Queue>) {
    queues.sort_by_key(|queue| Reverse(queue.count));
    queues.truncate(MOST_LISTED);
}

pub fn routes(mut routes: Routes<ActivityCache>) {
    routes.add(Operation::get("/lobby", "Who is online, waiting and playing"), show_activity);
    routes.add(Operation::get("/matches", "The newest public matches in play"), list_matches);
    routes.add(Operation::get("/tournaments", "The public tournaments"), list_tournaments);
}

async fn show_activity(cache: &ActivityCache, _: Call) -> Result<Activity, LobbyError> {
    Ok(cache.overview().await?.activity.clone())
}

async fn list_matches(cache: &ActivityCache, _: Call) -> Result<LiveMatches, LobbyError> {
    Ok(cache.overview().await?.live.clone())
}

async fn list_tournaments(
    cache: &ActivityCache,
    _: Call,
) -> Result<Rc<TournamentList>, LobbyError> {
    Ok(cache.tournaments.get(cache.read_tournaments()).await?)
}
