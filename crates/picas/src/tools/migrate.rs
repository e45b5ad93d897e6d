//! `picas migrate`: brings the SQL schema up to date ahead of a rollout, as a lobby would at its start.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use picas_records::{Records, SCHEMA_VERSION};

use super::table::print_line;
use crate::record_flags::DatabaseFlag;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    database: DatabaseFlag,
    /// Without --database: the data folder of a `picas serve`
    #[arg(long, env = "PICAS_DATA_DIR", value_name = "DIR", default_value = "picas-data")]
    data_dir: PathBuf,
}

pub async fn run(Flags { database, data_dir }: Flags) -> Result<ExitCode, String> {
    let address = database.address(data_dir.is_dir().then_some(&*data_dir))?.ok_or_else(|| {
        format!(
            "give --database (or PICAS_DATABASE): there is no data folder at {}",
            data_dir.display()
        )
    })?;
    let failed = |cause| format!("{address}: {cause}");
    Records::new(address.clone()).prepare().await.map_err(failed)?;
    let health = picas_records::check(&address).await.map_err(failed)?;
    if let Some(problem) = health.encoding_problem {
        eprintln!("picas: warning: {address}: {problem}");
    }
    print_line(format!(
        "{address} has schema {}, and this release needs {SCHEMA_VERSION}",
        health.schema
    ));
    Ok(ExitCode::SUCCESS)
}
