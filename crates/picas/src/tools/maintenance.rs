//! `picas maintenance`: turns maintenance mode on or off. While it is on, no new match starts.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use picas_protocol::http::Maintenance;
use picas_schema::maintenance;

use super::table::print_line;
use super::target::{Target, inspect};

/// The longest notice. It must fit in a banner on a phone.
const MAX_NOTICE_CHARS: usize = 200;

#[derive(Args)]
pub struct Flags {
    switch: Switch,
    /// What players read, beside the page's own words in their language
    #[arg(long, env = "PICAS_NOTICE", value_name = "TEXT", value_parser = notice)]
    notice: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Switch {
    On,
    Off,
}

pub async fn run(Flags { switch, notice, target }: Flags) -> Result<ExitCode, String> {
    let backend = target.open()?;
    inspect(&*backend.store).await?;
    let (state, message) = match switch {
        Switch::On => (
            Some(Maintenance { notice }),
            "Maintenance is on: within a second, no new match starts",
        ),
        Switch::Off => (None, "Maintenance is off"),
    };
    maintenance::set(&*backend.store, state.as_ref()).await.map_err(|cause| cause.to_string())?;
    print_line(message);
    Ok(ExitCode::SUCCESS)
}

fn notice(text: &str) -> Result<String, String> {
    match text.chars().count() {
        1..=MAX_NOTICE_CHARS => Ok(text.into()),
        _ => Err(format!("a notice has 1 to {MAX_NOTICE_CHARS} characters")),
    }
}
