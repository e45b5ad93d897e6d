//! One fault, from a new deployment to its report.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use picas_system_tests::eventually;
use picas_test_servers::Topology;
use tokio::time::Instant;

use crate::crowd::{Crowd, Shared};
use crate::deployment::{Deployment, Plan, Servers};
use crate::fault::Fault;
use crate::findings::{Findings, Violation};
use crate::injection::{Impact, Injection};
use crate::on_one_thread;
use crate::panic_injector::PanicInjector;
use crate::report::Report;
use crate::script::confirm;
use crate::table::Behaviour;

/// Shorter than the faults, so that one that is not given back is fatal.
pub const GRACE: Duration = Duration::from_secs(4);

/// With fewer matches, any spread over three nodes could be chance.
const FEWEST_TO_SPREAD: usize = 90;

/// Enough to span the return of a node that wakes, and the start of a match after an abort.
const MOVES_AFTER: usize = 5;

/// A credit this large is for the pause of Redis, and not for a stall of a busy machine.
const LARGE_CREDIT_MS: u64 = 2_000;

const HTTP_AT_ONCE: usize = 32;

/// The first few tell as much as all.
const STORIES_TOLD: usize = 3;

#[derive(Clone, Copy)]
pub struct Size {
    pub matches: usize,
    pub think: Duration,
    /// How long every service stays dead in an outage.
    pub outage: Duration,
}

/// Each trial has a thread of its own, since starting and killing one's processes would block the
/// players of another. One that panics is reported as a violation, so that the next can still run.
pub async fn run(servers: &Servers, fault: Fault, size: Size) -> Report {
    let servers = servers.clone();
    let trial = move || on_one_thread(penalties(servers, fault, size));
    let outcome = tokio::task::spawn_blocking(trial).await;
    outcome.unwrap_or_else(|panic| {
        let violations = vec![Violation::from(panic.to_string())];
        Report::new(fault, Findings { violations, ..Findings::default() })
    })
}

async fn penalties(servers: Servers, fault: Fault, size: Size) -> Report {
    let plan = Plan { proxied: fault.proxied(), ..Plan::with_grace(GRACE) };
    let mut picas = Deployment::start(&servers, plan).await;
    if fault.needs_spare() {
        picas.add("spare").await;
    }
    let panic_injector = (fault == Fault::ActorPanic).then(|| PanicInjector::join(&picas));
    let (panic_injector, started) = (panic_injector.as_ref(), Instant::now());
    let mut crowd = gather(&picas, fault, size).await;

    let (outage, impact, (complaints, remark)) = (size.outage, Impact::none(), Default::default());
    let mut injection = Injection {
        picas: &mut picas,
        crowd: &crowd,
        panic_injector,
        outage,
        impact,
        complaints,
        remark,
    };
    injection.deal(fault).await;
    let Injection { mut impact, complaints, remark, .. } = injection;
    let has_resumed = crowd.await_moves(MOVES_AFTER).await;
    crowd.close().await;

    let absences = crowd.absences_since(impact.span.start);
    let returns = absences.iter().filter_map(|absence| absence.until);
    impact.span.end = returns.fold(impact.span.end, Ord::max);
    impact.windows.add_stalls(&picas, &crowd.shared.stalls, started);
    let mut findings = Findings::default();
    findings.violations.extend(complaints.into_iter().map(Violation::from));
    crowd.tables().iter().for_each(|table| findings.add_table(table, &impact));
    let api = picas.api();
    let confirmations = stream::iter(&findings.ends).map(|end| confirm(&api, end));
    let doubts: Vec<_> = confirmations.buffer_unordered(HTTP_AT_ONCE).collect().await;
    findings.violations.extend(doubts.into_iter().flatten());

    let mut complain =
        |is_due: bool, what: String| findings.violations.extend(is_due.then(|| what.into()));
    complain(!has_resumed, "play did not resume at every table".into());
    let (dropped, bystanders) =
        (absences.len(), panic_injector.map_or(0, PanicInjector::bystanders));
    complain(dropped > 0 && !fault.may_drop_sockets(), format!("{dropped} sockets dropped"));
    complain(bystanders > 0, format!("{bystanders} other matches were reloaded"));
    // Elsewhere a failover may also move matches or drop sockets, which are causes of their own.
    if fault == Fault::RedisPause && servers.topology == Topology::Single {
        for (behaviour, whose) in
            [(Behaviour::Steady, "moves that were held up"), (Behaviour::Leaves, "absent players")]
        {
            let causes = causes_of_large_credits(&crowd, behaviour);
            complain(
                causes != ["outage"],
                format!("the credits for {whose} had the causes {causes:?}"),
            );
        }
    }
    add_logs(&picas, &mut findings.violations);

    let longest_absence = absences.iter().filter_map(|it| Some(it.until? - it.from)).max();
    Report { dropped, longest_absence, remark, ..Report::new(fault, findings) }
}

/// Returns when the steady tables are in full play, and the odd ones have just shown their habits.
async fn gather(picas: &Deployment, fault: Fault, size: Size) -> Crowd {
    let rounds = if matches!(fault, Fault::LobbyKill | Fault::LobbyPause) { 1..=2 } else { 2..=10 };
    let shared = Shared::new(picas, size.think, rounds);
    // No match may be ending or starting as history is lost, or nobody could say what is due.
    shared.is_holding.set(fault.loses_history());
    shared.has_spectators.set(fault.strikes_players_node());
    let fewest = if fault == Fault::MatchJoin { FEWEST_TO_SPREAD } else { 0 };
    let crowd = Crowd::new(shared, size.matches.max(fewest));
    crowd.await_set().await;
    eventually("the first match node to have a match", async || {
        (picas.metric("match", "picas_matches_live").await[0] > 0.0).then_some(())
    })
    .await;

    if !fault.loses_history() {
        crowd.invite_odd(Behaviour::Idles);
        crowd.invite_odd(Behaviour::Leaves);
        if fault == Fault::NoReturn {
            crowd.invite_odd(Behaviour::Stranded);
        } else if !fault.strikes_players_node() {
            crowd.invite_odd(Behaviour::StepsOut);
        }
        crowd.await_set().await;
        crowd.step_out().await;
    }
    crowd
}

/// The different causes that were told to the second players of these tables.
fn causes_of_large_credits(crowd: &Crowd, behaviour: Behaviour) -> Vec<String> {
    let mut causes = BTreeSet::new();
    for table in crowd.tables().iter().filter(|table| table.behaviour == behaviour) {
        let state = table.players[1].state.borrow();
        let credits = state.matches.values().flat_map(|side| &side.credits);
        causes.extend(
            credits.filter(|(ms, _)| *ms >= LARGE_CREDIT_MS).map(|(_, cause)| cause.clone()),
        );
    }
    causes.into_iter().collect()
}

fn add_logs(picas: &Deployment, violations: &mut [Violation]) {
    let of_matches = violations.iter_mut().filter(|violation| violation.id.is_some());
    for (place, Violation { id, story, .. }) in of_matches.enumerate() {
        let Some(id) = id.filter(|_| place < STORIES_TOLD) else {
            story.clear();
            continue;
        };
        for (service, process) in &picas.nodes {
            for line in process.log().lines().filter(|line| line.contains(id.as_str())) {
                *story += &format!("  {service}: {line}\n");
            }
        }
    }
}
