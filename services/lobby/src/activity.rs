//! Who is online, waiting and playing, summed from every node's bulletin.

use std::cmp::Reverse;
use std::rc::Rc;

use picas_cluster::bulletin::{self, MOST_LISTED};
use picas_cluster::store::StoreError;
use picas_protocol::http::{Activity, LiveMatches};

use crate::Lobby;
use crate::seek::keep_longest;

pub struct Overview {
    pub activity: Activity,
    pub live: LiveMatches,
}

impl Lobby {
    pub(crate) async fn overview(&self) -> Result<Rc<Overview>, StoreError> {
        self.0.overview.get(self.read_overview()).await
    }

    async fn read_overview(&self) -> Result<Overview, StoreError> {
        let mut activity = Activity { online: 0, playing: 0, seeks: Vec::new() };
        let (mut public, mut total) = (Vec::new(), 0);
        for bulletin in bulletin::gather(&self.0.node).await? {
            activity.online += bulletin.online;
            activity.playing += bulletin.playing;
            activity.seeks.extend(bulletin.queues);
            total += bulletin.public_count;
            public.extend(bulletin.public);
        }
        keep_longest(&mut activity.seeks);
        public.sort_by_key(|(at, listed)| (Reverse(*at), listed.id));
        // For a moment after a handover, both owners list the match.
        public.dedup_by_key(|(_, listed)| listed.id);
        let matches = public.into_iter().take(MOST_LISTED).map(|(_, listed)| listed).collect();
        Ok(Overview { activity, live: LiveMatches { matches, total } })
    }
}
