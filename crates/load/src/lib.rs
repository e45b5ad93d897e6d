//! The load tester: it plays real matches through the public interface, and checks every message that
//! it receives. Each step is timed from when it was scheduled, and not from when it was sent, so a
//! slow server can't improve its figures by slowing the tester down.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod checks;
mod counters;
mod driver;
mod duration;
mod error;
mod flags;
mod group;
mod html;
mod junit;
mod latency;
mod local_fault;
mod player;
mod recorder;
mod report;
mod run;
mod scenario;
mod search;
mod signals;
mod summary;
mod threshold;
mod workload;

use std::path::Path;

pub use self::error::LoadError;
pub use self::flags::Flags;
use self::report::LoadReport;
use self::signals::StopSignals;

/// Does what the flags ask, and returns the exit code. Must be called inside a `LocalSet`.
pub async fn run(flags: Flags) -> Result<u8, LoadError> {
    let outputs = [&flags.json, &flags.html, &flags.junit];
    // This is checked first, so that a mistyped path does not waste a long run.
    outputs.into_iter().flatten().try_for_each(|path| check_writable(path))?;
    let scenario = flags.scenario().map_err(LoadError::Usage)?;
    let report = if !flags.merge.is_empty() {
        LoadReport::merge(&flags.merge, &scenario.thresholds).map_err(LoadError::Usage)?
    } else if let Some(most) = flags.search {
        search::find_capacity(scenario, most, &mut StopSignals::listen()?).await?
    } else {
        driver::run(&scenario, &mut StopSignals::listen()?).await?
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
