//! The faults, and how a random run draws them.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use crate::FAULT_PHASE;
use crate::conditions::{FOR_EVER, Impairment};
use crate::process::Process;
use crate::world::World;

/// How long a node that stalls again and again runs between two stalls.
const BETWEEN_STALLS: Duration = Duration::from_millis(250);

/// In how many steps a lag reaches its peak, during the first half of the fault.
const LAG_STEPS: u32 = 20;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The process gets SIGKILL. Another process of its role starts when the fault ends.
    Kill,
    /// Another process starts, and this one gets SIGTERM.
    Replace,
    /// The process gets SIGTERM. Another process of its role starts when the fault ends.
    Restart,
    Pause,
    /// It stops for this long, again and again.
    Stall(Duration),
    /// What the store sends it is delayed. The delay rises slowly to this value.
    Lag(Duration),
    CutOff,
    /// Its subscription is silent.
    LoseSubscription,
    /// Each of its store calls fails, and is carried out this much later.
    LateCalls(Duration),
    /// Its next append panics.
    PanicOnAppend,
    /// This fault and those below affect more than the process that is named as the victim.
    StoreOutage,
    LossyNetwork,
    /// Each append and check is answered this late.
    SlowReplicas(Duration),
    /// Every process of the victim's role gets SIGKILL.
    KillRole,
    KillAll,
    StopAll,
    EmptyStore,
}

/// Starts faults at random, several at once, and ends when the last is over.
pub async fn inject_at_random(world: Rc<World>) {
    let roles = [Role::Lobby, Role::Match, Role::Match, Role::Presence, Role::Presence];
    let any = || world.pick(world.alive(roles[world.draw(0..5) as usize]));
    inject_into(world.clone(), any).await;
}

/// Does the same, to the victims that `choose` returns.
pub async fn inject_into(world: Rc<World>, choose: impl Fn() -> Option<Rc<Process>>) {
    let mut faults = Vec::new();
    let began = Instant::now();
    loop {
        sleep(world.millis(50..if world.options.is_dense { 1250 } else { 2500 })).await;
        if began.elapsed() > FAULT_PHASE || world.options.is_faultless {
            break;
        }
        let Some(victim) = choose() else { continue };
        let (world, (fault, lasting)) = (world.clone(), draw(&world));
        faults.push(spawn_local(async move { world.inject(fault, &victim, lasting).await }));
    }
    for fault in faults {
        let _ = fault.await;
    }
}

fn draw(world: &World) -> (Fault, Duration) {
    let fault = match world.draw(0..100) {
        0..16 => Fault::Kill,
        16..26 => Fault::Replace,
        26..30 => Fault::Restart,
        30..42 => Fault::Pause,
        42..51 => Fault::Stall(world.millis(250..1300)),
        51..60 => Fault::Lag(world.millis(200..1600)),
        60..69 => Fault::CutOff,
        69..75 => Fault::LoseSubscription,
        75..79 => Fault::PanicOnAppend,
        79..85 => Fault::StoreOutage,
        85..91 => Fault::LossyNetwork,
        91..93 => Fault::SlowReplicas(world.millis(100..950)),
        93..96 => Fault::KillRole,
        96..98 => Fault::KillAll,
        98 => Fault::StopAll,
        _ => Fault::EmptyStore,
    };
    let lasting = match (world.draw(0..10), fault) {
        (0, _) | (1..5, Fault::Stall(_) | Fault::Lag(_)) => world.millis(8000..13_000),
        (1..4, _) => world.millis(50..1500),
        _ => world.millis(1500..5000),
    };
    (fault, lasting)
}

impl World {
    /// Returns when the fault is over.
    pub async fn inject(self: &Rc<Self>, fault: Fault, victim: &Rc<Process>, lasting: Duration) {
        self.trace(format_args!("FAULT {fault:?} {}, for {lasting:?}", victim.name));
        let note = |impairment| self.faults.borrow_mut().note(victim, impairment, lasting);
        match fault {
            Fault::Kill | Fault::Restart => {
                self.stop_process(victim, matches!(fault, Fault::Restart));
                sleep(lasting).await;
                Process::start(self, victim.role);
            }
            Fault::Replace => {
                Process::start(self, victim.role);
                sleep(self.millis(0..500)).await;
                self.stop_process(victim, true);
            }
            Fault::Pause => self.pause(victim, lasting).await,
            Fault::Stall(each) => {
                let end = Instant::now() + lasting;
                while Instant::now() < end {
                    self.pause(victim, each).await;
                    sleep(BETWEEN_STALLS).await;
                }
            }
            Fault::Lag(peak) => {
                self.faults.borrow_mut().note(victim, Impairment::Slow, lasting + peak);
                for step in 1..=2 * LAG_STEPS {
                    victim.lag.set(peak * step.min(LAG_STEPS) / LAG_STEPS);
                    sleep(lasting / (2 * LAG_STEPS)).await;
                }
                victim.lag.set(Duration::ZERO);
            }
            Fault::CutOff => {
                note(Impairment::CutOff);
                hold(&victim.cuts, lasting).await;
            }
            Fault::LoseSubscription => {
                note(Impairment::Slow);
                hold(&victim.lost_subscriptions, lasting).await;
            }
            Fault::LateCalls(delay) => {
                self.faults.borrow_mut().note(victim, Impairment::Slow, lasting + delay);
                victim.call_delay.set(Some(delay));
                sleep(lasting).await;
                victim.call_delay.set(None);
            }
            Fault::PanicOnAppend => victim.panics_on_append.set(true),
            Fault::StoreOutage => {
                self.faults.borrow_mut().note_all(picas_history::Fault::Outage, lasting);
                hold(&self.outages, lasting).await;
            }
            Fault::LossyNetwork => {
                self.faults.borrow_mut().note_lossy(lasting);
                hold(&self.lossiness, lasting).await;
            }
            Fault::SlowReplicas(delay) => {
                self.faults.borrow_mut().note_all(picas_history::Fault::Delay, lasting + delay);
                self.replica_delay.set(delay);
                sleep(lasting).await;
                self.replica_delay.set(Duration::ZERO);
            }
            Fault::KillRole => self.restart_roles(&[victim.role], false, lasting).await,
            Fault::KillAll | Fault::StopAll => {
                self.faults.borrow_mut().note_all(picas_history::Fault::Crash, Duration::ZERO);
                let roles = [0, 1, 2].map(|turn| Role::ALL[(victim.role as usize + turn) % 3]);
                self.restart_roles(&roles, matches!(fault, Fault::StopAll), lasting).await;
            }
            Fault::EmptyStore => {
                self.store.take();
                self.recorder.borrow_mut().forget_store();
                self.faults.borrow_mut().note_all(picas_history::Fault::Delay, Duration::ZERO);
            }
        }
    }

    async fn pause(&self, victim: &Rc<Process>, lasting: Duration) {
        self.faults.borrow_mut().note(victim, Impairment::Paused, lasting);
        hold(&victim.pauses, lasting).await;
        victim.wake();
    }

    fn stop_process(&self, process: &Rc<Process>, is_graceful: bool) {
        self.faults.borrow_mut().note(
            process,
            if is_graceful { Impairment::Draining } else { Impairment::Dead },
            FOR_EVER,
        );
        if is_graceful { process.terminate() } else { process.kill() }
    }

    /// Three processes of each role come back, one role after another.
    async fn restart_roles(self: &Rc<Self>, roles: &[Role], is_graceful: bool, lasting: Duration) {
        roles
            .iter()
            .flat_map(|&role| self.alive(role))
            .for_each(|process| self.stop_process(&process, is_graceful));
        sleep(lasting).await;
        for &role in roles {
            (0..self.options.nodes.unwrap_or(3)).for_each(|_| _ = Process::start(self, role));
            sleep(self.millis(0..2000)).await;
        }
    }
}

async fn hold(count: &Cell<u32>, lasting: Duration) {
    count.update(|count| count + 1);
    sleep(lasting).await;
    count.update(|count| count - 1);
}
