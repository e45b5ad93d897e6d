//! Up to a million players at once, on a cluster of the size that the docs advise for them.

mod pair;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_store::Slot;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until};

use crate::process::Process;
use crate::traffic::Usage;
use crate::world::World;
use crate::{Options, recorder};

const JOINING: Duration = Duration::from_secs(4);

/// The matches start evenly over this time. Each lasts two minutes, so all are then in play together.
const RAMP: Duration = Duration::from_secs(60);
const KILL_AFTER: Duration = Duration::from_secs(90);
const GIVEN_UP_AFTER: Duration = Duration::from_secs(300);

/// Every match must end as it was played. One in this many also has all its frames kept for the
/// checker, since keeping those of all would take most of the memory.
const CHECKED_ONE_IN: usize = 10;

pub struct CrowdResult {
    pub violations: Vec<String>,
    /// How many matches the checker has judged, and how many of those were the killed node's.
    pub checked: [usize; 2],
    /// What each node has sent and asked of the store.
    pub nodes: Vec<(Role, Usage)>,
    pub slots: Vec<(Slot, Usage)>,
}

pub async fn run(seed: u64, players: usize, players_per_presence: usize) -> CrowdResult {
    let grace = Duration::from_secs(30);
    let world = World::new(
        seed,
        Options { nodes: Some(0), shards: 1024, records_logs: false, grace, ..Options::default() },
    );
    // These are the proportions of the sizing table.
    let presences = players.div_ceil(players_per_presence);
    let counts = [
        (Role::Presence, presences),
        (Role::Match, (presences * 3).div_ceil(5).max(2)),
        (Role::Lobby, presences.div_ceil(17)),
    ];
    for (role, count) in counts {
        (0..count).for_each(|_| drop(Process::start(&world, role)));
    }
    sleep(JOINING).await;
    world.traffic.take();

    let owners = Rc::new(world.alive(Role::Match));
    let (began, matches) = (Instant::now(), players / 2);
    let (playing, checked) = (Rc::new(Cell::new(matches)), Rc::new(Cell::new([0; 2])));
    for number in 0..matches {
        sleep_until(began + RAMP.mul_f64(number as f64 / matches as f64)).await;
        let (world, owners, playing, checked) =
            (world.clone(), owners.clone(), playing.clone(), checked.clone());
        spawn_local(async move {
            let is_checked = number.is_multiple_of(CHECKED_ONE_IN);
            match pair::play(&world, (number as u32).into(), is_checked, &owners).await {
                Ok(was_moved) if is_checked => {
                    checked.update(|[all, moved]| [all + 1, moved + usize::from(was_moved)])
                }
                Ok(_) => {}
                Err(violation) => world.add_violation(format!("match {number}: {violation}")),
            }
            playing.update(|count| count - 1);
        });
    }
    sleep_until(began + KILL_AFTER).await;
    owners[0].kill();
    while playing.get() > 0 || !recorder::is_settled(&world) {
        if began.elapsed() > GIVEN_UP_AFTER {
            world.add_violation(format!(
                "play did not come to an end; {} matches are stuck",
                playing.get()
            ));
            break;
        }
        sleep(Duration::from_secs(1)).await;
    }

    let traffic = world.traffic.take();
    let role_of = |number: usize| world.processes.borrow()[number].role;
    let result = CrowdResult {
        violations: std::mem::take(&mut world.recorder.borrow_mut().violations),
        checked: checked.get(),
        nodes: traffic
            .by_process
            .into_iter()
            .map(|(number, usage)| (role_of(number), usage))
            .collect(),
        slots: traffic.by_slot.into_iter().collect(),
    };
    world.stop().await;
    result
}
