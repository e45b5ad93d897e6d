use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_runtime::limit::{Limiter, Rate};

use super::post_game::PostGame;
use super::queries::Queries;
use crate::database::Database;

/// How often one address may ask for something that takes much work to compute.
pub const REVIEW_RATE: Rate = Rate {
    name: "reviews_per_address",
    what: "reviews, timelines and exports",
    burst: 200,
    every: Duration::from_millis(200),
};

/// The state of this feature.
pub struct Matches {
    pub queries: Queries,
    pub post_game: PostGame,
    pub review_limit: Rc<Limiter<IpAddr>>,
}

impl Matches {
    pub fn new(node: Node, database: Rc<Database>, review_limit: Rc<Limiter<IpAddr>>) -> Self {
        Self {
            queries: Queries::new(node.clone()),
            post_game: PostGame::new(node, database),
            review_limit,
        }
    }
}
