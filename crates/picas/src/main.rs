//! The `picas` binary: it reads the command line and starts services.

mod cli;
mod run;
mod value;

use std::process::ExitCode;

fn main() -> ExitCode {
    let plan = match cli::plan() {
        Ok(plan) => plan,
        Err(usage) => {
            eprintln!("picas: {usage}");
            return ExitCode::from(2);
        }
    };
    match actix::System::new().block_on(run::run(plan)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("picas: {cause}");
            ExitCode::FAILURE
        }
    }
}
