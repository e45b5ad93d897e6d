//! Carries out one run, from the first contact with the server to the report.

use std::rc::Rc;
use std::time::{Duration, SystemTime};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use picas_client::{Api, Error, Socket};
use tokio::time::timeout;

use crate::counters::Counters;
use crate::error::LoadError;
use crate::local_fault::{self, OUT_OF_FILES, chain};
use crate::report::LoadReport;
use crate::run::{REQUESTS_AT_ONCE, Run};
use crate::scenario::Scenario;
use crate::signals::StopSignals;
use crate::workload;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a run that is cut short may take to end its matches. It leaves time to write the reports
/// within the 30 s that Kubernetes allows by default.
const FINISH_TIMEOUT: Duration = Duration::from_secs(15);

/// The file descriptors that are needed besides those of the players' sockets.
const SPARE_FILES: u64 = REQUESTS_AT_ONCE as u64 + 32;

pub async fn run(scenario: &Scenario, signals: &mut StopSignals) -> Result<LoadReport, LoadError> {
    let report = |counters| {
        LoadReport::new(counters, vec![serde_json::json!(scenario)], &scenario.thresholds)
    };
    let invalid =
        |why: String| Ok(report(Counters { invalid: [why].into(), ..Counters::default() }));
    let no_url = || LoadError::Usage("name the target with --url URL".into());
    let (url, files) = (scenario.url.as_deref().ok_or_else(no_url)?, raise_file_limit());
    let needed = scenario.sockets().saturating_add(SPARE_FILES);
    if needed > files {
        return invalid(format!("{OUT_OF_FILES} (it needs {needed}, and may open {files})"));
    }
    let reached =
        timeout(CONNECT_TIMEOUT, reach(url, scenario)).await.unwrap_or(Err(Error::Silent));
    let (api, socket_urls) = match reached {
        Ok(reached) => reached,
        Err(error) => match local_fault::advice(&error) {
            Some(why) => return invalid(why.into()),
            None => {
                return Err(LoadError::Unreachable(format!(
                    "can't play at the target: {}",
                    causes(&error)
                )));
            }
        },
    };
    if let Some(start) = scenario.start_at {
        let wait = start.duration_since(SystemTime::now());
        let wait = wait.map_err(|_| LoadError::Usage("--start-at has passed".into()))?;
        if timeout(wait, signals.next()).await.is_ok() {
            let mut counters = Counters::default();
            counters.note_cut_short();
            return Ok(report(counters));
        }
    }

    let run = Rc::new(Run::begin(scenario, api, socket_urls));
    // A second signal gives up on the matches that have yet to end.
    let interrupted = async {
        signals.next().await;
        run.cut_short();
        let _ = timeout(FINISH_TIMEOUT, signals.next()).await;
    };
    tokio::select! {
        () = async { tokio::join!(workload::play(&run), run.watch_lag()).0 } => {}
        () = run.show_progress() => {}
        () = interrupted => {}
    }
    let mut counters = std::mem::take(&mut *run.counters());
    counters.measured_ms = run.measured().as_millis() as u64;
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

/// Checks that a new guest can log in, and finds the sockets' URLs. One working URL is enough, since
/// the players also move on from a node that is down.
async fn reach(url: &str, scenario: &Scenario) -> Result<(Api, Vec<String>), Error> {
    let api = Api::new(url)?;
    let token = api.guest(None).await?.token;
    let urls = match &scenario.socket_url[..] {
        [] => vec![api.find_socket_url().await?],
        urls => urls.to_vec(),
    };
    let mut failure = Error::Url;
    for url in &urls {
        match async {
            Socket::connect(url, scenario.from.first().copied()).await?.hello(&token).await
        }
        .await
        {
            Ok(_) => return Ok((api, urls)),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// The error, and its root cause if that says more.
fn causes(error: &Error) -> String {
    let (text, root) = (error.to_string(), chain(error).last().map(ToString::to_string));
    root.filter(|root| !text.contains(root)).map_or(text.clone(), |root| format!("{text}: {root}"))
}

fn raise_file_limit() -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return u64::MAX };
    if setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_ok() { hard } else { soft }
}
