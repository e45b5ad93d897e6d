//! The command line, and the scenario file that it can take its flags from.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use toml::{Table, Value};

use crate::scenario::Scenario;

/// Far more than any scenario, so that a wrong path is not read whole.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct Flags {
    /// A TOML file whose keys are the names of the flags below. A flag that is given wins
    #[arg(long = "scenario", env = "PICAS_SCENARIO", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write the figures as JSON
    #[arg(long, env = "PICAS_JSON", value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Write a report with charts, in one file
    #[arg(long, env = "PICAS_HTML", value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Write each threshold and check as a test case, in JUnit's XML
    #[arg(long, env = "PICAS_JUNIT", value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// Find the capacity: run with --matches, then twice and three times as many, up to this
    #[arg(long, env = "PICAS_SEARCH", value_name = "N", conflicts_with = "merge")]
    pub(crate) search: Option<u32>,
    /// Play nothing, and add up the JSON files of runs that were made at once
    #[arg(long, env = "PICAS_MERGE", value_name = "FILE", num_args = 1.., value_delimiter = ',')]
    pub(crate) merge: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "The scenario")]
    given: MatchedFlags,
}

/// The scenario's flags as they were matched, so that a default can be told from a choice.
struct MatchedFlags(ArgMatches);

impl Args for MatchedFlags {
    fn augment_args(command: Command) -> Command {
        Scenario::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Scenario::augment_args_for_update(command)
    }
}

impl FromArgMatches for MatchedFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.clone_from(matches);
        Ok(())
    }
}

impl Flags {
    pub(crate) fn scenario(&self) -> Result<Scenario, String> {
        let scenario = match &self.file {
            Some(path) => {
                self.with_file(path).map_err(|cause| format!("{}: {cause}", path.display()))?
            }
            None => Scenario::from_arg_matches(&self.given.0).map_err(first_line)?,
        };
        if self.search.is_some_and(|most| {
            most < scenario.matches || scenario.matches == 0 || scenario.rate.is_some()
        }) {
            return Err(
                "--search N steps up by --matches, which must be from 1 to N, and takes no --rate"
                    .into(),
            );
        }
        scenario.check().map(|()| scenario)
    }

    /// The file's values go through the flags' own parsers, so both take and refuse the same.
    fn with_file(&self, path: &Path) -> Result<Scenario, String> {
        let mut table = read(path)?;
        let command = Scenario::augment_args(Command::new("load").no_binary_name(true));
        // The environment has been read already, and what it chose is passed on below.
        let command = command.mut_args(|flag| flag.env(None));
        let raw = |flag: &Arg| self.given.0.get_raw(flag.get_id().as_str()).into_iter().flatten();
        // A variable whose value had to be trimmed arrives as a changed default.
        let is_chosen = |flag: &Arg| {
            self.given.0.value_source(flag.get_id().as_str()).is_some_and(|source| {
                source != clap::parser::ValueSource::DefaultValue
                    || !raw(flag)
                        .eq(flag.get_default_values().iter().map(|value| value.as_os_str()))
            })
        };
        // A rate takes the place of a number of matches, so the file's would override that flag.
        if command.get_arguments().any(|flag| flag.get_id() == "matches" && is_chosen(flag)) {
            table.remove("rate");
        }
        let mut words = Vec::new();
        for flag in command.get_arguments() {
            let name = flag.get_long().unwrap_or_default();
            let in_file = table.remove(name).or_else(|| table.remove(&name.replace('-', "_")));
            let values = match in_file {
                _ if is_chosen(flag) => {
                    raw(flag).map(|value| value.to_string_lossy().into_owned()).collect()
                }
                Some(Value::Array(values)) => {
                    values.iter().map(|value| text(name, value)).collect::<Result<_, _>>()?
                }
                Some(value) => vec![text(name, &value)?],
                None => Vec::new(),
            };
            words.extend(values.iter().map(|value| format!("--{name}={value}")));
        }
        if let Some(key) = table.keys().next() {
            return Err(format!(
                "{key:?} is not a key of a scenario, or is there twice: see --help"
            ));
        }
        Scenario::from_arg_matches(&command.try_get_matches_from(words).map_err(first_line)?)
            .map_err(first_line)
    }
}

fn read(path: &Path) -> Result<Table, String> {
    let file = std::fs::File::open(path).map_err(|cause| cause.to_string())?;
    let text = std::io::read_to_string(std::io::Read::take(file, MAX_FILE_BYTES));
    let text = text.map_err(|cause| format!("{cause}; a scenario is a TOML file in UTF-8"))?;
    text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!(
            "line {}: {}",
            before.matches('\n').count() + 1,
            error.message().replace('\n', "; ")
        )
    })
}

fn text(name: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Boolean(truth) => Ok(truth.to_string()),
        Value::Datetime(instant) => Ok(instant.to_string()),
        Value::Array(_) | Value::Table(_) => {
            Err(format!("{name} takes a value, or a list of values"))
        }
    }
}

fn first_line(error: clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().map(str::trim).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ").trim_start_matches("error: ").into()
}
