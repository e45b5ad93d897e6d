//! One trial: it starts a deployment, injects one fault, and checks the result.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use picas_harness::deployment::Deployment;
use picas_harness::servers::Topology;
use picas_harness::wait::eventually;
use tokio::time::Instant;

use crate::check::{CheckResults, TrialViolation};
use crate::deployment::RedisServers;
use crate::expected::confirm;
use crate::fault::Fault;
use crate::injection::{FaultImpact, Injector};
use crate::on_one_thread;
use crate::pair::Behaviour;
use crate::panic_injector::PanicInjector;
use crate::probe::StallProbes;
use crate::result::TrialResult;
use crate::workload::{Workload, WorkloadState};

/// This is shorter than the faults, so a player loses if a fault's time is not given back.
pub const GRACE: Duration = Duration::from_secs(4);

/// With fewer matches, any spread over three nodes could be chance.
const MIN_TO_SPREAD: usize = 90;

/// This many moves are enough to cover the return of a paused node, and the start of a new match
/// after an abort.
const MOVES_AFTER: usize = 5;

/// A credit this large is for the pause of Redis, and not for a stall of a busy machine.
const LARGE_CREDIT_MS: u64 = 2_000;

const HTTP_AT_ONCE: usize = 32;

/// Only this many violations are printed with their history, since the rest add little.
const MAX_STORIES: usize = 3;

#[derive(Clone, Copy)]
pub struct TrialSize {
    pub matches: usize,
    pub think: Duration,
    /// How long every service stays dead in an outage.
    pub outage: Duration,
}

/// Each trial has a thread of its own, since starting and killing one's processes would block the
/// players of another. One that panics is reported as a violation, so that the next can still run.
pub async fn run(servers: &RedisServers, fault: Fault, size: TrialSize) -> TrialResult {
    let servers = servers.clone();
    let trial = move || on_one_thread(run_here(servers, fault, size));
    let outcome = tokio::task::spawn_blocking(trial).await;
    outcome.unwrap_or_else(|panic| {
        let violations = vec![TrialViolation::from(panic.to_string())];
        TrialResult::new(fault, CheckResults { violations, ..CheckResults::default() })
    })
}

async fn run_here(servers: RedisServers, fault: Fault, size: TrialSize) -> TrialResult {
    let mut picas = servers.deployment(GRACE).proxied(fault.proxied()).start().await;
    let mut probes = StallProbes::start(&picas);
    if fault.needs_spare() {
        picas.add("spare").await;
    }
    let panic_injector =
        (fault == Fault::ActorPanic).then(|| PanicInjector::join(&picas, &servers));
    let (panic_injector, started) = (panic_injector.as_ref(), Instant::now());
    let mut workload = start_workload(&picas, fault, size).await;

    let (outage, impact, (problems, remark)) =
        (size.outage, FaultImpact::none(), Default::default());
    let mut injector = Injector {
        picas: &mut picas,
        servers: &servers,
        probes: &mut probes,
        workload: &workload,
        panic_injector,
        outage,
        impact,
        problems,
        remark,
    };
    injector.inject(fault).await;
    let Injector { mut impact, problems, remark, .. } = injector;
    let has_resumed = workload.await_moves(MOVES_AFTER).await;
    workload.close().await;

    let absences = workload.absences_since(impact.span.start);
    let returns = absences.iter().filter_map(|absence| absence.until);
    impact.span.end = returns.fold(impact.span.end, Ord::max);
    impact.windows.add_stalls(&probes, &workload.shared.stalls, started);
    let mut checks = CheckResults::default();
    checks.violations.extend(problems.into_iter().map(TrialViolation::from));
    workload.pairs().iter().for_each(|pair| checks.add_pair(pair, &impact));
    let api = picas.api();
    let confirmations = stream::iter(&checks.ends).map(|end| confirm(&api, end));
    let mismatches: Vec<_> = confirmations.buffer_unordered(HTTP_AT_ONCE).collect().await;
    checks.violations.extend(mismatches.into_iter().flatten());

    let mut flag =
        |is_due: bool, what: String| checks.violations.extend(is_due.then(|| what.into()));
    flag(!has_resumed, "play did not resume for every pair".into());
    let (dropped, others_reloaded) =
        (absences.len(), panic_injector.map_or(0, PanicInjector::others_reloaded));
    flag(dropped > 0 && !fault.may_drop_sockets(), format!("{dropped} sockets dropped"));
    flag(others_reloaded > 0, format!("{others_reloaded} other matches were reloaded"));
    // Elsewhere a failover may also move matches or drop sockets, which are causes of their own.
    if fault == Fault::RedisPause && servers.topology == Topology::Single {
        for (behaviour, whose) in
            [(Behaviour::Steady, "moves that were held up"), (Behaviour::Leaves, "absent players")]
        {
            let causes = causes_of_large_credits(&workload, behaviour);
            flag(
                causes != ["outage"],
                format!("the credits for {whose} had the causes {causes:?}"),
            );
        }
    }
    add_logs(&picas, &mut checks.violations);

    let longest_absence =
        absences.iter().filter_map(|absence| Some(absence.until? - absence.from)).max();
    TrialResult { dropped, longest_absence, remark, ..TrialResult::new(fault, checks) }
}

/// Returns when the steady pairs are playing, and the others have just begun to idle, leave or step
/// out.
async fn start_workload(picas: &Deployment, fault: Fault, size: TrialSize) -> Workload {
    let rounds = if matches!(fault, Fault::LobbyKill | Fault::LobbyPause) { 1..=2 } else { 2..=10 };
    let shared = WorkloadState::new(picas, size.think, rounds);
    // No match may be ending or starting as history is lost, or its correct result would be
    // unknown.
    shared.is_keeping_matches_live.set(fault.loses_history());
    shared.has_spectators.set(fault.hits_players_node());
    let fewest = if fault == Fault::MatchJoin { MIN_TO_SPREAD } else { 0 };
    let workload = Workload::new(shared, size.matches.max(fewest));
    workload.await_ready_for_fault().await;
    eventually("the first match node to have a match", async || {
        (picas.metric("match", "picas_matches_live").await[0] > 0.0).then_some(())
    })
    .await;

    if !fault.loses_history() {
        workload.add_a_few(Behaviour::Idles);
        workload.add_a_few(Behaviour::Leaves);
        if fault == Fault::NoReturn {
            workload.add_a_few(Behaviour::Stranded);
        } else if !fault.hits_players_node() {
            workload.add_a_few(Behaviour::StepsOut);
        }
        workload.await_ready_for_fault().await;
        workload.step_out().await;
    }
    workload
}

/// Returns the different causes of large credits that the second players of these pairs were told.
fn causes_of_large_credits(workload: &Workload, behaviour: Behaviour) -> Vec<String> {
    let mut causes = BTreeSet::new();
    for pair in workload.pairs().iter().filter(|pair| pair.behaviour == behaviour) {
        let state = pair.players[1].state.borrow();
        let credits = state.matches.values().flat_map(|side| &side.credits);
        causes.extend(
            credits.filter(|(ms, _)| *ms >= LARGE_CREDIT_MS).map(|(_, cause)| cause.clone()),
        );
    }
    causes.into_iter().collect()
}

fn add_logs(picas: &Deployment, violations: &mut [TrialViolation]) {
    let of_matches = violations.iter_mut().filter(|violation| violation.id.is_some());
    for (place, TrialViolation { id, story, .. }) in of_matches.enumerate() {
        let Some(id) = id.filter(|_| place < MAX_STORIES) else {
            story.clear();
            continue;
        };
        for process in picas.processes() {
            let service = process.command();
            for line in process.log().lines().filter(|line| line.contains(id.as_str())) {
                *story += &format!("  {service}: {line}\n");
            }
        }
    }
}
