//! The load tester: it plays real matches over the public interface, times them from when each step
//! was due, and checks all that it is told.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod crowd;
mod flags;
mod html;
mod latency;
mod player;
mod recorder;
mod report;
mod run;
mod scenario;
mod search;
mod summary;
mod table;
mod tally;
mod threshold;

use std::path::Path;

pub use self::flags::Flags;
use self::report::Report;
use self::scenario::Scenario;

/// Why there is no report. Each is one line for a person.
#[derive(Debug)]
pub enum LoadError {
    Usage(String),
    Unreachable(String),
}

impl LoadError {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            Self::Unreachable(_) => 4,
        }
    }
}

impl std::fmt::Display for LoadError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Usage(cause) | Self::Unreachable(cause)) = self;
        out.write_str(cause)
    }
}

/// Does what the flags ask, and returns the exit code. Must be called inside a `LocalSet`.
pub async fn run(flags: Flags) -> Result<u8, LoadError> {
    let outputs = [&flags.json, &flags.html];
    // Now, and not after an hour's run.
    outputs.into_iter().flatten().try_for_each(|path| check_writable(path))?;
    let scenario = flags.scenario().map_err(LoadError::Usage)?;
    let report = if !flags.merge.is_empty() {
        Report::merge(&flags.merge, &scenario.thresholds).map_err(LoadError::Usage)?
    } else if let Some(most) = flags.search {
        search::find_capacity(scenario, most).await?
    } else {
        run::run(&scenario).await?
    };
    summary::print(&report);
    for (path, render) in outputs.into_iter().zip([Report::to_json, html::render]) {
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

impl Scenario {
    fn require_url(&self) -> Result<&str, LoadError> {
        self.url.as_deref().ok_or_else(|| LoadError::Usage("name the target with --url URL".into()))
    }
}
