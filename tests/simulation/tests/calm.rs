//! A node that sees faults where there are none gives time to players who have not lost any.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Host, Node, Role, Signal, embedded};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep};

#[tokio::test(start_paused = true)]
async fn in_a_cluster_that_is_well_no_node_sees_a_blackout() {
    let work = async {
        let (backend, mut nodes) = (embedded::in_memory(), Vec::new());
        for (seed, role) in (0..).zip(Role::ALL.repeat(2)) {
            let host = Host {
                backend: backend.clone(),
                spawn: Rc::new(|task| drop(spawn_local(task))),
                rng: RefCell::new(StdRng::seed_from_u64(seed)),
                shards: 8,
            };
            let node = Node::connect(host, role).await.unwrap();
            node.start(|_: Signal<()>| {});
            nodes.push(node);
        }
        sleep(Duration::from_secs(10)).await;
        for node in nodes {
            assert!(node.is_door_open(), "{}", node.id());
            assert_eq!(node.caught_up(Instant::now()), Instant::now(), "{}", node.id());
        }
    };
    LocalSet::new().run_until(work).await;
}
