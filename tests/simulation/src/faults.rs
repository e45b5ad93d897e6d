use std::cell::Cell;
use std::rc::Rc;

use picas_cluster::{Role, embedded};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use crate::STORM;
use crate::process::Process;
use crate::world::World;

/// Starts faults at random, several at once, and ends when the last is over.
pub async fn storm(world: Rc<World>) {
    let mut faults = Vec::new();
    let began = Instant::now();
    loop {
        sleep(world.millis(50..4000)).await;
        if began.elapsed() > STORM {
            break;
        }
        if !world.is_faultless {
            faults.push(spawn_local(fault(world.clone())));
        }
    }
    for fault in faults {
        let _ = fault.await;
    }
}

async fn fault(world: Rc<World>) {
    let role = [Role::Lobby, Role::Match, Role::Match, Role::Presence, Role::Presence]
        [world.draw(0..5) as usize];
    let Some(victim) = world.pick(|process| process.role == role) else { return };
    let lasting = match world.draw(0..8) {
        0 => world.millis(9000..14_000),
        1 | 2 => world.millis(50..1500),
        _ => world.millis(1500..5000),
    };
    let say =
        |what: &str| world.trace(format_args!("FAULT {what} {}, for {lasting:?}", victim.name));
    let hold = async |what, count: &Cell<u32>| {
        say(what);
        count.update(|count| count + 1);
        sleep(lasting).await;
        count.update(|count| count - 1);
        victim.wake();
    };
    match world.draw(0..40) {
        0..7 => {
            say("kill");
            victim.kill();
            sleep(lasting).await;
            Process::start(&world, role);
        }
        7..12 => {
            say("replace");
            Process::start(&world, role);
            sleep(world.millis(0..500)).await;
            victim.terminate();
        }
        12..14 => {
            say("restart");
            victim.terminate();
            sleep(lasting).await;
            Process::start(&world, role);
        }
        14..20 => hold("pause", &victim.pauses).await,
        20..25 => hold("cut off", &victim.cuts).await,
        25..28 => hold("deafen", &victim.deafness).await,
        28..31 => hold("store outage; not only", &world.outages).await,
        31..35 => hold("static; not only", &world.static_on_the_line).await,
        35..37 => {
            let is_graceful = world.one_in(2);
            say(if is_graceful { "stop all; not only" } else { "kill all; not only" });
            for process in world.processes.borrow().clone() {
                if is_graceful { process.terminate() } else { process.kill() }
            }
            sleep(lasting).await;
            for turn in 0..3 {
                Process::start(&world, Role::ALL[(role as usize + turn) % 3]);
                sleep(world.millis(0..2000)).await;
            }
        }
        37..39 => {
            say("poison");
            victim.is_poisoned.set(true);
        }
        _ => {
            say("empty the store; not only");
            world.backend.borrow_mut().store = embedded::in_memory().store;
            world.ledger.borrow_mut().forget_store();
        }
    }
}
