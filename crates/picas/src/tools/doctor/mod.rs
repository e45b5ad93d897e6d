//! `picas doctor`: checks that the store and the database are configured so that matches are not
//! lost, and says what to change if they are not.

mod database;
mod primary;
mod probe;

use std::process::ExitCode;

use clap::Args;
use picas_store::redis;

use super::table::{self, print_line};
use super::target::Target;
use crate::record_flags::DatabaseFlag;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    database: DatabaseFlag,
}

/// The severity of a check's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Ok,
    /// The check does not apply to this command's settings.
    Skipped,
    /// A risk that an operator may choose to accept, or something that could not be checked.
    Warn,
    /// Picas won't work, or an everyday fault would lose matches.
    Fail,
}

/// The result of one check: its grade, the check's name, and a text that says what was found and
/// what to do about it.
struct CheckResult {
    severity: Severity,
    check: &'static str,
    text: String,
}

impl Severity {
    fn of(self, check: &'static str, text: impl ToString) -> CheckResult {
        CheckResult { severity: self, check, text: text.to_string() }
    }
}

/// Prints the results of checks under headings, and remembers their grades for the final summary.
#[derive(Default)]
struct Checklist {
    severities: Vec<Severity>,
}

impl Checklist {
    fn add(&mut self, subject: &str, results: Vec<CheckResult>) {
        self.severities.extend(results.iter().map(|result| result.severity));
        let row = |CheckResult { severity, check, text }| {
            let severity = match severity {
                Severity::Ok => "  ok  ",
                Severity::Skipped => "  --  ",
                Severity::Warn => "  WARN",
                Severity::Fail => "  FAIL",
            };
            [severity.into(), format!("{check:11}"), text]
        };
        print_line(subject);
        table::print(&results.into_iter().map(row).collect::<Vec<_>>());
    }

    fn count(&self, severity: Severity) -> usize {
        self.severities.iter().filter(|found| **found == severity).count()
    }
}

pub async fn run(Flags { target, database }: Flags) -> Result<ExitCode, String> {
    let (mut checklist, redis) = (Checklist::default(), target.redis.settings()?);
    let address = database.address(redis.is_none().then_some(&*target.data_dir))?;
    match redis {
        Some(settings) => check_redis(settings, &mut checklist).await,
        None => {
            let result = match target.open() {
                Ok(backend) => probe::write(&backend).await,
                Err(cause) => Severity::Fail.of("store", cause),
            };
            checklist
                .add(&format!("The embedded store in {}", target.data_dir.display()), vec![result]);
        }
    }
    let subject = address.as_ref().map_or("No database was given".into(), ToString::to_string);
    checklist.add(&subject, database::run_checks(address.as_ref()).await);
    let (failures, warnings) = (checklist.count(Severity::Fail), checklist.count(Severity::Warn));
    print_line(format!("\nFailures: {failures}. Warnings: {warnings}."));
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn check_redis(settings: redis::Settings, checklist: &mut Checklist) {
    let (subject, replicas) = (format!("Redis at {}", settings.address), settings.replicas);
    match (redis::survey(settings.clone()).await, redis::connect(settings)) {
        (Ok(primaries), Ok(backend)) => {
            checklist
                .add(&subject, vec![probe::write(&backend).await, probe::pub_sub(&backend).await]);
            for primary in primaries {
                checklist.add(
                    &format!("Primary {}", primary.address),
                    primary::run_checks(&primary, replicas),
                );
            }
        }
        (Err(cause), _) | (_, Err(cause)) => {
            checklist.add(&subject, vec![Severity::Fail.of("connection", cause)]);
        }
    }
}
