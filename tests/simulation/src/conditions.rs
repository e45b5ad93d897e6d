//! Records the faults of a run, and works out which of them affected each match.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Role, placement};
use picas_history::{Conditions, Fault, FaultWindow};
use tokio::time::{Instant, sleep};

use crate::Process;
use crate::recorder::StoredLog;
use crate::world::World;

/// With no fault, a player gains at most the network's delay.
const EXACT_TO_WITHIN: Duration = Duration::from_millis(25);

const SAMPLE_EVERY: Duration = Duration::from_millis(100);

/// For how long a node may still be slow to answer after its fault has ended.
const RECOVERY: Duration = Duration::from_secs(3);

/// This is longer than any run.
pub const FOR_EVER: Duration = Duration::from_secs(3600);

/// What a fault does to one process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Impairment {
    Dead,
    Paused,
    CutOff,
    Slow,
    Draining,
}

#[derive(Default)]
pub struct FaultLog {
    of_processes: Vec<(Rc<Process>, Impairment, Range<Instant>)>,
    of_all: Vec<FaultWindow>,
    lossy: Vec<Range<Instant>>,
}

impl FaultLog {
    pub fn note(&mut self, process: &Rc<Process>, impairment: Impairment, lasting: Duration) {
        self.of_processes.push((process.clone(), impairment, from_now(lasting)));
    }

    pub fn note_panic(&mut self, process: &Rc<Process>) {
        self.note(process, Impairment::Slow, Duration::ZERO);
    }

    pub fn note_all(&mut self, fault: Fault, lasting: Duration) {
        self.of_all.push(FaultWindow { fault, span: from_now(lasting) });
    }

    pub fn note_lossy(&mut self, lasting: Duration) {
        self.note_all(Fault::Delay, lasting);
        self.lossy.push(from_now(lasting));
    }
}

fn from_now(lasting: Duration) -> Range<Instant> {
    Instant::now()..Instant::now() + lasting
}

/// Records the times in which no node of some role is working.
pub async fn watch_roles(world: Rc<World>) {
    let mut was_out = false;
    // The nodes have yet to join.
    sleep(SAMPLE_EVERY).await;
    while !world.processes.borrow().is_empty() {
        let [owners, presence] = [Role::Match, Role::Presence].map(|role| world.alive(role));
        let is_out = presence.iter().all(|process| process.pauses.get() > 0 || !process.is_ready());
        if std::mem::replace(&mut was_out, is_out) && is_out {
            let span = Instant::now() - SAMPLE_EVERY..Instant::now();
            world.faults.borrow_mut().of_all.push(FaultWindow { fault: Fault::Outage, span });
        }
        if [owners, presence].iter().any(|role| !role.iter().any(|process| process.is_healthy())) {
            world.faults.borrow_mut().note_all(Fault::Delay, SAMPLE_EVERY);
        }
        sleep(SAMPLE_EVERY).await;
    }
}

/// Returns the conditions under which a match was played. A match without a log has lost its
/// history.
pub fn of_match(world: &World, log: Option<&StoredLog>) -> Conditions {
    let Some(log) = log else {
        let lost = FaultWindow { fault: Fault::HistoryLost, span: world.began..Instant::now() };
        return Conditions::exactly(vec![lost]);
    };
    let known = world.faults.borrow();
    let mut faults = known.of_all.clone();
    // A node that joins is not a fault, but it may wait for a degraded presence node as it takes
    // the match over.
    let slow = log.handovers.iter().filter(|span| {
        let mut presence_faults =
            known.of_processes.iter().filter(|entry| entry.0.role == Role::Presence);
        span.end - span.start > SAMPLE_EVERY
            && presence_faults
                .any(|(.., fault)| fault.start < span.end && span.start < fault.end + RECOVERY)
    });
    faults.extend(slow.map(|span| FaultWindow { fault: Fault::Delay, span: span.clone() }));
    for (process, impairment, span) in &known.of_processes {
        let mut add = |fault, span| faults.push(FaultWindow { fault, span });
        match (process.role, impairment) {
            (Role::Presence, Impairment::Dead | Impairment::Paused) => {
                add(Fault::Stopped(process.number), span.clone())
            }
            (Role::Presence, Impairment::CutOff | Impairment::Slow) => {
                add(Fault::Impaired(process.number), span.clone())
            }
            (Role::Presence, Impairment::Draining) => {
                add(Fault::Draining(process.number), span.clone())
            }
            (Role::Match, _) if could_own(process, log) || was_next(world, process, span, log) => {
                // Another node takes over from one that is gone, unless that has a fault of its own.
                let is_final = matches!(impairment, Impairment::Dead | Impairment::Draining);
                add(Fault::Delay, span.start..if is_final { span.start } else { span.end });

                let next = log.appends.partition_point(|(at, _)| *at <= span.start);
                let was_owner = next > 0 && Rc::ptr_eq(&log.appends[next - 1].1, process);
                let end = log.appends.get(next).map_or(span.end, |(at, _)| span.end.min(*at));
                // On a lossy network an entry may be stored well after its owner began to run the match.
                let is_known =
                    !known.lossy.iter().any(|lossy| lossy.start < end && span.start < lossy.end);
                if was_owner
                    && is_known
                    && matches!(
                        impairment,
                        Impairment::Dead | Impairment::Paused | Impairment::CutOff
                    )
                {
                    add(Fault::Outage, span.start..end);
                }
            }
            _ => {}
        }
    }
    let conditions = Conditions::exactly(faults);
    match world.options.is_faultless {
        true => Conditions { undercharge_tolerance: EXACT_TO_WITHIN, ..conditions },
        false => conditions,
    }
}

/// Whether the match's shard would go to this process before one that did own it.
fn could_own(process: &Process, log: &StoredLog) -> bool {
    let Some(id) = process.id.get() else { return false };
    let mut owners = log.appends.iter().filter_map(|(_, owner)| owner.id.get());
    owners.any(|owner| placement::choose(log.shard.0.into(), [id, owner]) == Some(id))
}

/// Whether the match changed owners during this fault, and may have been given to this process first.
fn was_next(world: &World, process: &Process, fault: &Range<Instant>, log: &StoredLog) -> bool {
    let is_during_change = log.appends.windows(2).any(|pair| {
        let [(last, old), (first, new)] = pair else { return false };
        !Rc::ptr_eq(old, new) && fault.start < *first && *last < fault.end
    });
    let known = world.faults.borrow();
    let was_always_there = |other: &Rc<Process>| {
        other.number < process.number
            && known.of_processes.iter().all(|(impaired, ..)| !Rc::ptr_eq(impaired, other))
    };
    let others = world.alive(Role::Match).into_iter().filter(was_always_there);
    let candidates = others.filter_map(|other| other.id.get()).chain(process.id.get());
    is_during_change && placement::choose(log.shard.0.into(), candidates) == process.id.get()
}

pub fn describe(world: &World, conditions: &Conditions) -> String {
    let ms = |at: Instant| (at - world.began).as_millis();
    let mut merged: Vec<FaultWindow> = Vec::new();
    for window in &conditions.faults {
        match merged
            .iter_mut()
            .find(|known| known.fault == window.fault && known.span.end == window.span.start)
        {
            Some(known) => known.span.end = window.span.end,
            None => merged.push(window.clone()),
        }
    }
    merged
        .iter()
        .map(|window| {
            format!("{:?} {}..{}\n", window.fault, ms(window.span.start), ms(window.span.end))
        })
        .collect()
}
