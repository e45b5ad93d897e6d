//! One fault, from a new deployment to its report.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use picas_system_tests::eventually;

use crate::audit::{Audit, Findings, Violation, confirm};
use crate::crowd::{Crowd, Hall};
use crate::deployment::{Deployment, Plan, Servers};
use crate::fault::Fault;
use crate::report::Report;
use crate::saboteur::Saboteur;
use crate::strike::Strike;
use crate::table::Habit;

/// Shorter than the faults, so that one that is not given back is fatal.
const GRACE: Duration = Duration::from_secs(4);

/// For so many steady tables there is one of each other habit, and at least one on each node.
const STEADY_PER_ODD: usize = 50;
const FEWEST_ODD: usize = 2;

/// With fewer matches, any spread over three nodes could be chance.
const FEWEST_TO_SPREAD: usize = 90;

/// Enough to span the return of a node that wakes, and the start of a match after an abort.
const MOVES_AFTER: usize = 5;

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

/// A trial that panics is reported as a violation, so that the next can still run.
pub async fn run(servers: &Servers, fault: Fault, size: Size) -> Report {
    let outcome = tokio::task::spawn_local(conduct(servers.clone(), fault, size)).await;
    outcome.unwrap_or_else(|panic| {
        let violations = vec![Violation::from(panic.to_string())];
        Report::new(fault, Findings { violations, ..Findings::default() })
    })
}

async fn conduct(servers: Servers, fault: Fault, size: Size) -> Report {
    let plan = Plan { proxied: fault.proxied(), ..Plan::with_grace(GRACE) };
    let mut picas = Deployment::start(&servers, plan).await;
    let saboteur = (fault == Fault::ActorPanic).then(|| Saboteur::join(&picas));
    let mut crowd = gather(&picas, fault, size).await;

    let (saboteur, outage) = (saboteur.as_ref(), size.outage);
    let mut strike =
        Strike { picas: &mut picas, crowd: &crowd, saboteur, outage, remark: String::new() };
    let mut blow = strike.deal(fault).await;
    let remark = strike.remark;
    let has_resumed = crowd.await_moves(MOVES_AFTER).await;
    crowd.close().await;

    let absences = crowd.absences_since(blow.span.from);
    blow.span.until = absences.iter().filter_map(|it| it.until).fold(blow.span.until, Ord::max);
    let mut audit = Audit::new(blow, &crowd.hall.stalls);
    crowd.tables().iter().for_each(|table| audit.examine(table));
    let Audit { mut findings, ends, .. } = audit;
    let api = picas.api();
    let confirmations = stream::iter(&ends).map(|end| confirm(&api, end));
    let doubts: Vec<_> = confirmations.buffer_unordered(HTTP_AT_ONCE).collect().await;
    findings.violations.extend(doubts.into_iter().flatten());

    let mut complain =
        |is_due: bool, what: String| findings.violations.extend(is_due.then(|| what.into()));
    complain(!has_resumed, "play did not resume at every table".into());
    let (dropped, bystanders) = (absences.len(), saboteur.map_or(0, Saboteur::bystanders));
    // A node that can't hear sends those who wait for their match to one that can.
    let undue =
        absences.iter().filter(|it| it.was_playing || fault != Fault::SubscriptionDead).count();
    complain(undue > 0 && !fault.may_drop_sockets(), format!("{undue} sockets dropped"));
    complain(bystanders > 0, format!("{bystanders} other matches were reloaded"));
    add_logs(&picas, &mut findings.violations);

    let longest_absence = absences.iter().filter_map(|it| Some(it.until? - it.from)).max();
    Report { dropped, longest_absence, remark, ..Report::new(fault, findings) }
}

/// Returns when the steady tables are in full play, and the odd ones have just shown their habits.
async fn gather(picas: &Deployment, fault: Fault, size: Size) -> Crowd {
    let rounds = if matches!(fault, Fault::LobbyKill | Fault::LobbyPause) { 1..=2 } else { 2..=10 };
    let mut crowd = Crowd::new(Hall::new(picas, size.think, rounds));
    // No match may be ending or starting as history is lost, or nobody could say what is due.
    crowd.hall.is_holding.set(fault.loses_history());
    let fewest = if fault == Fault::MatchJoin { FEWEST_TO_SPREAD } else { 0 };
    crowd.invite(size.matches.max(fewest), Habit::Steady);
    crowd.await_set().await;
    eventually("the first match node to have a match", async || {
        (picas.metric("match", "picas_matches_live").await[0] > 0.0).then_some(())
    })
    .await;

    if !fault.loses_history() {
        let count = (size.matches / STEADY_PER_ODD).max(FEWEST_ODD);
        crowd.invite(count, Habit::Idles);
        crowd.invite(count, Habit::Leaves);
        crowd.invite(if fault.shuts_a_door() { 0 } else { count }, Habit::StepsOut);
        crowd.await_set().await;
    }
    crowd
}

fn add_logs(picas: &Deployment, violations: &mut [Violation]) {
    for (place, Violation { id, story, .. }) in violations.iter_mut().enumerate() {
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
