//! `picas doctor`: checks that the store and the database are configured so that matches are not
//! lost, and says what to change if they are not.

mod database;
mod primary;
mod probe;

use std::process::ExitCode;

use clap::Args;
use picas_store::redis;

use super::table::{self, say};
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
enum Grade {
    Ok,
    /// A risk that an operator may choose to accept, or something that could not be checked.
    Warn,
    /// Picas won't work, or an everyday fault would lose matches.
    Fail,
}

/// The result of one check: its grade, the check's name, and a text that says what was found and
/// what to do about it.
struct Finding {
    grade: Grade,
    check: &'static str,
    text: String,
}

impl Grade {
    fn of(self, check: &'static str, text: impl ToString) -> Finding {
        Finding { grade: self, check, text: text.to_string() }
    }
}

/// Prints the results of checks under headings, and remembers their grades for the final summary.
#[derive(Default)]
struct Report {
    grades: Vec<Grade>,
}

impl Report {
    fn add(&mut self, subject: &str, findings: Vec<Finding>) {
        self.grades.extend(findings.iter().map(|finding| finding.grade));
        let row = |Finding { grade, check, text }| {
            let grade = match grade {
                Grade::Ok => "  ok  ",
                Grade::Warn => "  WARN",
                Grade::Fail => "  FAIL",
            };
            [grade.into(), format!("{check:11}"), text]
        };
        say(subject);
        table::print(&findings.into_iter().map(row).collect::<Vec<_>>());
    }

    fn count(&self, grade: Grade) -> usize {
        self.grades.iter().filter(|it| **it == grade).count()
    }
}

pub async fn run(Flags { target, database }: Flags) -> Result<ExitCode, String> {
    let (mut report, redis) = (Report::default(), target.redis.settings()?);
    let address = database.address(redis.is_none().then_some(&*target.data_dir))?;
    match redis {
        Some(settings) => check_redis(settings, &mut report).await,
        None => {
            let finding = match target.open() {
                Ok(backend) => probe::write(&backend).await,
                Err(cause) => Grade::Fail.of("store", cause),
            };
            report.add(
                &format!("The embedded store in {}", target.data_dir.display()),
                vec![finding],
            );
        }
    }
    let subject = address.as_ref().map_or("No database".into(), ToString::to_string);
    report.add(&subject, database::judge(address.as_ref()).await);
    let (failures, warnings) = (report.count(Grade::Fail), report.count(Grade::Warn));
    say(format!("\nFailures: {failures}. Warnings: {warnings}."));
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn check_redis(settings: redis::Settings, report: &mut Report) {
    let (subject, replicas) = (format!("Redis at {}", settings.address), settings.replicas);
    match (redis::survey(settings.clone()).await, redis::connect(settings)) {
        (Ok(primaries), Ok(backend)) => {
            report
                .add(&subject, vec![probe::write(&backend).await, probe::pub_sub(&backend).await]);
            for primary in primaries {
                report.add(
                    &format!("Primary {}", primary.address),
                    primary::judge(&primary, replicas),
                );
            }
        }
        (Err(cause), _) | (_, Err(cause)) => {
            report.add(&subject, vec![Grade::Fail.of("connection", cause)]);
        }
    }
}
