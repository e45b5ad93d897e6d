//! The `picas` binary: it reads the command line, and starts services or runs a tool.

mod cli;
mod record_flags;
mod run;
mod secret;
mod store_flags;
mod tools;
mod value;

use std::process::ExitCode;

use self::cli::Task;

/// mimalloc replaces the system allocator, with which allocation is a significant part of the cost
/// of a move.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let (cause, code) = match cli::task().map(|task| actix::System::new().block_on(perform(task))) {
        Ok(Ok(code)) => return code,
        Ok(Err(failure)) => (failure, ExitCode::FAILURE),
        Err(usage) => (usage, ExitCode::from(2)),
    };
    eprintln!("picas: {cause}");
    code
}

async fn perform(task: Task) -> Result<ExitCode, String> {
    match task {
        Task::Serve(plan) => run::run(*plan).await.map(|()| ExitCode::SUCCESS),
        Task::Tool(tool) => tool.run().await,
    }
}
