use std::rc::Rc;

use picas_cluster::Node;
use picas_protocol::http::Queue;

use super::offers::Offers;
use super::operator::OperatorMatches;
use super::practice::Practice;
use super::rematch::Rematches;
use super::seating::MatchStarter;
use super::seeks::Seeks;
use crate::activity::ActivityCache;
use crate::database::Database;
use crate::platform_users::PlatformUsers;
use crate::results::Recorder;
use crate::settings::Settings;
use crate::store_memory::StoreMemory;

/// The state of this feature, with one field for each way to start a match.
pub struct Matchmaking {
    pub(super) node: Node,
    pub starter: Rc<MatchStarter>,
    pub offers: Offers,
    pub seeks: Seeks,
    pub practice: Practice,
    pub rematches: Rematches,
    pub operator: OperatorMatches,
}

impl Matchmaking {
    pub fn new(
        node: &Node,
        settings: &Settings,
        database: &Rc<Database>,
        activity: &Rc<ActivityCache>,
        recorder: &Rc<Recorder>,
        memory: &Rc<StoreMemory>,
    ) -> Self {
        let starter = Rc::new(MatchStarter {
            node: node.clone(),
            grace: settings.grace,
            database: database.clone(),
            activity: activity.clone(),
            recorder: recorder.clone(),
            memory: memory.clone(),
        });
        let platform = settings.access.platform.clone();
        Self {
            node: node.clone(),
            starter: starter.clone(),
            offers: Offers::new(node.clone(), starter.clone()),
            seeks: Seeks::new(node.clone(), starter.clone(), database.clone()),
            practice: Practice { node: node.clone(), starter: starter.clone() },
            rematches: Rematches { node: node.clone(), starter: starter.clone() },
            operator: OperatorMatches {
                node: node.clone(),
                starter,
                database: database.clone(),
                platform,
                platform_users: PlatformUsers::new(node, settings),
            },
        }
    }

    /// Starts the tasks that expire offers and pair seeks.
    pub fn start(self: &Rc<Self>) {
        let [for_offers, for_seeks, for_scans] = [self; 3].map(Rc::clone);
        self.node.spawn(async move { for_offers.offers.keep_expiring().await });
        self.node.spawn(async move { for_seeks.seeks.pairer.keep_pairing().await });
        self.node.spawn(async move { for_scans.seeks.pairer.keep_scanning().await });
    }

    /// The longest of the quick-play queues that this lobby pairs.
    pub fn queues(&self) -> Vec<Queue> {
        self.seeks.pairer.queues()
    }
}
