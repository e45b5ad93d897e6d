//! The load tester: it plays real matches through the public interface, and checks every message that
//! it receives. Each step is timed from when it was scheduled, and not from when it was sent, so a
//! slow server can't improve its figures by slowing the tester down.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod driver;
mod error;
mod figures;
mod flags;
mod play;
mod progress;
mod report;
mod scenario;
mod search;
mod signals;
mod target;
mod value;

use std::io::Write;
use std::path::Path;

pub use self::error::LoadError;
use self::figures::metrics;
pub use self::flags::Flags;
use self::play::login::Signer;
use self::report::baseline::Baseline;
use self::report::verdict::LoadReport;
use self::report::{html, junit, merge, summary};
use self::signals::StopSignals;

/// Does what the flags ask, and returns the exit code. Must be called inside a `LocalSet`.
pub async fn run(flags: Flags) -> Result<u8, LoadError> {
    let outputs = [&flags.json, &flags.html, &flags.junit];
    // The files are checked first, so that a mistyped path does not waste a long run.
    outputs.into_iter().flatten().try_for_each(|path| check_writable(path))?;
    let baseline = flags.baseline.as_deref().map(|file| Baseline::read(file, flags.tolerance));
    let baseline = baseline.transpose().map_err(LoadError::Usage)?;
    let scenario = flags.scenario().map_err(LoadError::Usage)?;
    if flags.check {
        return Ok(0);
    }
    if flags.print_jwks {
        let path = scenario.jwt_key.ok_or_else(|| "--print-jwks needs --jwt-key".to_owned());
        let signer = path.and_then(|path| Signer::read(&path)).map_err(LoadError::Usage)?;
        writeln!(std::io::stdout(), "{}", signer.jwks())
            .map_err(unwritable("the output".as_ref()))?;
        return Ok(0);
    }
    if let Some(address) = flags.metrics_listen {
        let unusable = |cause| {
            LoadError::Usage(format!("can't listen on {address} (--metrics-listen): {cause}"))
        };
        eprintln!("Metrics are at http://{}/metrics", metrics::serve(address).map_err(unusable)?);
    }
    let report = if !flags.merge.is_empty() {
        merge::merge(&flags.merge, &scenario.thresholds, baseline.as_ref())
            .map_err(LoadError::Usage)?
    } else if let Some(most) = flags.search {
        search::find_capacity(scenario, most, &mut StopSignals::listen()?).await?
    } else {
        driver::run(&scenario, baseline.as_ref(), &mut StopSignals::listen()?).await?
    };
    summary::print(&report);
    for (path, render) in
        outputs.into_iter().zip([LoadReport::to_json, html::render, junit::render])
    {
        path.iter()
            .try_for_each(|path| std::fs::write(path, render(&report)).map_err(unwritable(path)))?;
    }
    Ok(report.verdict.exit_code())
}

fn check_writable(path: &Path) -> Result<(), LoadError> {
    let was_there = path.exists();
    std::fs::File::options().append(true).create(true).open(path).map_err(unwritable(path))?;
    if was_there { Ok(()) } else { std::fs::remove_file(path).map_err(unwritable(path)) }
}

fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> LoadError {
    move |cause| LoadError::Usage(format!("can't write {}: {cause}", path.display()))
}
