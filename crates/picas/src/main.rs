//! The `picas` binary: it reads the command line, and starts services or runs a tool.

mod cli;
mod environment;
mod host_flags;
mod plan;
mod record_flags;
mod run;
mod services;
mod store_flags;
mod tools;
mod value;

use std::process::ExitCode;

use self::environment::Warnings;
use self::plan::Task;

/// mimalloc replaces the system allocator, with which allocation is a significant part of the cost
/// of a move.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut warnings = Warnings::new();
    let task = plan::task(&mut warnings);
    // A server puts the warnings in its log instead.
    if !matches!(task, Ok(Task::Serve(_))) {
        warnings.iter().for_each(|warning| eprintln!("picas: warning: {warning}"));
    }
    let outcome = task.map(|task| match task {
        Task::Serve(plan) => run::run(&plan, &warnings).map(|()| ExitCode::SUCCESS),
        Task::Tool(tool) => actix::System::new().block_on(tool.run()),
    });
    let (cause, code) = match outcome {
        Ok(Ok(code)) => return code,
        Ok(Err(failure)) => (failure, ExitCode::FAILURE),
        Err(usage) => (usage, ExitCode::from(2)),
    };
    eprintln!("picas: {cause}");
    code
}
