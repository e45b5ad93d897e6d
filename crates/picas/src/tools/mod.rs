//! The commands that do one job and exit.

mod doctor;
mod inspect;
mod maintenance;
mod migrate;
mod status;
mod table;
mod target;

use std::process::ExitCode;

use clap::Subcommand;

// The operator's subcommands, each of which does one job and exits.
#[derive(Subcommand)]
pub enum Tool {
    /// Check the store and the database, and say what to change. Exits 1 if a check fails
    Doctor(doctor::Flags),
    /// Show the cluster's nodes, versions and shards. Exits 1 if a service has no node
    Status(status::Flags),
    /// Print a match's timeline, with every charge and credit, or a tournament's log. A live match's secrets stay hidden
    Inspect(inspect::Flags),
    /// Stop new matches and show players a notice, or start them again. Live matches play on
    Maintenance(maintenance::Flags),
    /// Bring the SQL schema up to date, and exit. The last release keeps working on it
    Migrate(migrate::Flags),
    /// Play many matches against a deployment, time them and check them. Exits 1 on a breach or a
    /// violation, 3 if the run is invalid, and 4 if the target can't be reached
    Load(Box<picas_load::Flags>),
}

impl Tool {
    /// Runs the tool and returns its exit code. An error is a one-line message for the operator.
    pub async fn run(self) -> Result<ExitCode, String> {
        match self {
            Self::Doctor(flags) => doctor::run(flags).await,
            Self::Status(flags) => status::run(flags).await,
            Self::Inspect(flags) => inspect::run(flags).await,
            Self::Maintenance(flags) => maintenance::run(flags).await,
            Self::Migrate(flags) => migrate::run(flags).await,
            Self::Load(flags) => {
                Ok(ExitCode::from(picas_load::run(*flags).await.unwrap_or_else(|stop| {
                    eprintln!("picas: {stop}");
                    stop.exit_code()
                })))
            }
        }
    }
}
