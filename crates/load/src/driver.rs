//! Carries out one run, from the first contact with the server to the report.

use std::rc::Rc;
use std::time::{Duration, SystemTime};

use picas_client::Error;
use picas_runtime::process::raise_file_limit;
use tokio::time::timeout;

use crate::error::LoadError;
use crate::figures::counters::Counters;
use crate::play::local_fault::{self, OUT_OF_FILES, chain};
use crate::play::login::Logins;
use crate::play::run::{REQUESTS_AT_ONCE, Run};
use crate::play::workload;
use crate::progress;
use crate::report::baseline::Baseline;
use crate::report::verdict::LoadReport;
use crate::scenario::settings::Scenario;
use crate::signals::StopSignals;
use crate::target::{self, Obstacle};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const VERSION_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a run that is cut short may take to end its matches. It leaves time to write the reports
/// within the 30 s that Kubernetes allows by default.
const FINISH_TIMEOUT: Duration = Duration::from_secs(15);

/// The file descriptors that are needed besides those of the players' sockets.
const SPARE_FILES: u64 = REQUESTS_AT_ONCE as u64 + 32;

pub async fn run(
    scenario: &Scenario,
    baseline: Option<&Baseline>,
    signals: &mut StopSignals,
) -> Result<LoadReport, LoadError> {
    let report = |counters| {
        LoadReport::new(counters, vec![serde_json::json!(scenario)], &scenario.thresholds, baseline)
    };
    let invalid =
        |why: String| Ok(report(Counters { invalid: [why].into(), ..Counters::default() }));
    let no_url = || LoadError::Usage("name the target with --url URL".into());
    let (url, files) =
        (scenario.url.as_deref().ok_or_else(no_url)?, raise_file_limit().unwrap_or(u64::MAX));
    let logins = Logins::new(scenario).map_err(LoadError::Usage)?;
    let needed = scenario.sockets().saturating_add(SPARE_FILES);
    if needed > files {
        return invalid(format!("{OUT_OF_FILES} (it needs {needed}, and may open {files})"));
    }
    let reached = timeout(CONNECT_TIMEOUT, target::reach(url, scenario, &logins)).await;
    let server = match reached.unwrap_or(Err(Error::Silent.into())) {
        Ok(server) => server,
        Err(Obstacle::Unsuited(why)) => return Err(LoadError::Usage(why)),
        Err(Obstacle::Failed(error)) => match local_fault::advice(&error) {
            Some(why) => return invalid(why.into()),
            None => {
                return Err(LoadError::Unreachable(format!(
                    "can't play at the target: {}",
                    causes(&error)
                )));
            }
        },
    };
    let api = server.api.clone();
    let describe =
        async || timeout(VERSION_TIMEOUT, target::describe(url, &api)).await.ok().flatten();
    let target = describe().await;
    if let Some(start) = scenario.start_at {
        let wait = start.duration_since(SystemTime::now());
        let wait = wait.map_err(|_| LoadError::Usage("--start-at has passed".into()))?;
        if timeout(wait, signals.next()).await.is_ok() {
            let mut counters = Counters::default();
            counters.note_cut_short();
            return Ok(report(counters));
        }
    }

    let run = Rc::new(Run::begin(scenario, server));
    // A second signal gives up on the matches that have yet to end.
    let interrupted = async {
        signals.next().await;
        run.cut_short();
        let _ = timeout(FINISH_TIMEOUT, signals.next()).await;
    };
    tokio::select! {
        () = async { tokio::join!(workload::play(&run, logins), progress::watch_lag(&run)).0 } => {}
        () = progress::show(&run) => {}
        () = interrupted => {}
    }
    let mut counters = run.finish();
    // A deploy may have changed the version in the meantime.
    counters.targets.extend(target.into_iter().chain(describe().await));
    if let Some(lag) =
        counters.lag_us.ms_at(0.99).filter(|&lag| lag > scenario.max_lag.as_secs_f64() * 1000.0)
    {
        let advice = "give it a core of its own, or split the load over more processes";
        counters
            .invalid
            .insert(format!("this process could not keep up, and ran {lag:.0} ms late: {advice}"));
    }
    Ok(report(counters))
}

/// The error, and its root cause if that says more.
fn causes(error: &Error) -> String {
    let (text, root) = (error.to_string(), chain(error).last().map(ToString::to_string));
    root.filter(|root| !text.contains(root)).map_or(text.clone(), |root| format!("{text}: {root}"))
}
