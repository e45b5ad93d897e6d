//! The commands that do one job and exit.

mod maintenance;

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Tool {
    /// Stop new matches and show players a notice, or start them again. Live matches play on
    Maintenance(maintenance::Flags),
}

impl Tool {
    /// An error is one line for a person.
    pub async fn run(self) -> Result<ExitCode, String> {
        match self {
            Self::Maintenance(flags) => maintenance::run(flags).await,
        }
    }
}
