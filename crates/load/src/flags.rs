//! The command line, and how it combines with a scenario file.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::scenario::file::{self, ScenarioFile, on_line};
use crate::scenario::settings::Scenario;
use crate::scenario::stages;
use crate::value::percentage;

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
    /// The JSON of an earlier run. This run fails if it is worse by more than --tolerance
    #[arg(long, env = "PICAS_BASELINE", value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,
    /// How much worse than --baseline a figure may be
    #[arg(long, env = "PICAS_TOLERANCE", value_name = "N%", default_value = "20%", value_parser = percentage)]
    pub(crate) tolerance: f64,
    /// Serve this process's Prometheus metrics at /metrics, on an address such as 0.0.0.0:9464
    #[arg(long, env = "PICAS_METRICS_LISTEN", value_name = "ADDRESS")]
    pub(crate) metrics_listen: Option<SocketAddr>,
    /// Play nothing, and only check the scenario and the other flags
    #[arg(long)]
    pub(crate) check: bool,
    /// Play nothing, and print the public half of --jwt-key, for the server's --jwks
    #[arg(long)]
    pub(crate) print_jwks: bool,
    /// Find the capacity: run with --matches, then twice and three times as many, up to this
    #[arg(long, env = "PICAS_SEARCH", value_name = "N", conflicts_with_all = ["merge", "baseline"])]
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
            None => {
                let mut scenario = Scenario::from_arg_matches(&self.given.0).map_err(first_line)?;
                if self.chooses("pairing") {
                    scenario.mix.clear();
                }
                scenario.check().map_err(|conflict| conflict.message)?;
                scenario
            }
        };
        if self.search.is_some_and(|most| {
            most < scenario.matches || scenario.matches == 0 || scenario.rate.is_some()
        }) {
            return Err(
                "--search N steps up by --matches, which must be from 1 to N, and takes no --rate"
                    .into(),
            );
        }
        Ok(scenario)
    }

    /// The file's values go through the flags' own parsers, so both take and refuse the same.
    fn with_file(&self, path: &Path) -> Result<Scenario, String> {
        let command = scenario_command();
        let names: Vec<_> = command.get_arguments().filter_map(Arg::get_long).collect();
        let mut file = file::read(path, &names)?;
        self.remove_overridden(&mut file)?;
        let parse = |words| command.clone().try_get_matches_from(words).map_err(first_line);

        let mut words = Vec::new();
        for flag in command.get_arguments() {
            let name = flag.get_long().unwrap_or_default();
            let word = |value: &str| format!("--{name}={value}");
            if self.chooses(name) && !(name == "mix" && self.chooses("pairing")) {
                words.extend(self.values_of(flag).iter().map(|value| word(value)));
            } else if let Some(key) = file.keys.get(name) {
                for (line, value) in &key.values {
                    parse(vec![word(value)]).map_err(|why| on_line(*line, why))?;
                }
                let all: Vec<_> = key.values.iter().map(|(_, value)| word(value)).collect();
                parse(all.clone()).map_err(|why| on_line(key.line, why))?;
                words.extend(all);
            }
        }
        let mut scenario = Scenario::from_arg_matches(&parse(words)?).map_err(first_line)?;
        self.add_stages(&mut scenario, &file);
        scenario.check().map_err(|conflict| match file.keys.get(conflict.flag) {
            Some(key) => on_line(key.line, conflict.message),
            None => conflict.message,
        })?;
        Ok(scenario)
    }

    /// Removes what the flags take the place of, and refuses keys that contradict each other.
    fn remove_overridden(&self, file: &mut ScenarioFile) -> Result<(), String> {
        let set_by_stages =
            ["matches", "rate", "duration"].map(|name| file.keys.get_key_value(name));
        if let Some((name, key)) = set_by_stages.into_iter().flatten().next()
            && !file.stages.is_empty()
        {
            return Err(on_line(
                key.line,
                format!("the stages take the place of {name}: remove it"),
            ));
        }
        if self.chooses("rate") && !file.stages.is_empty() {
            return Err("its stages take the place of --rate: scale them with --matches".into());
        }
        if self.chooses("matches") {
            file.keys.remove("rate");
        }
        if self.chooses("pairing") {
            file.keys.remove("mix");
        }
        file.keys.retain(|name, _| !self.chooses(name));
        Ok(())
    }

    /// The stages give the run its peak, its length and no warm-up, unless those were chosen.
    fn add_stages(&self, scenario: &mut Scenario, file: &ScenarioFile) {
        if file.stages.is_empty() {
            return;
        }
        let length = stages::length(&file.stages);
        if !self.chooses("matches") {
            scenario.matches = stages::peak(&file.stages);
        }
        if !self.chooses("duration") {
            scenario.duration = length;
        }
        // The file's other times and its visitors are scaled with the stages.
        let scale = scenario.duration.div_duration_f64(length);
        if file.keys.contains_key("storm-at") {
            scenario.storm_at = scenario.storm_at.map(|at| at.min(length).mul_f64(scale));
        }
        if !self.chooses("warm-up") {
            let warm_up = file.keys.get("warm-up").map(|_| scenario.warm_up.min(length));
            scenario.warm_up = warm_up.unwrap_or_default().mul_f64(scale);
        }
        if file.keys.contains_key("ramp") {
            scenario.ramp = scenario.ramp.map(|ramp| ramp.min(length).mul_f64(scale));
        }
        let crowd = f64::from(scenario.matches) / f64::from(stages::peak(&file.stages));
        for (name, visitors) in [
            ("idle", &mut scenario.idle),
            ("viewers", &mut scenario.viewers),
            ("watchers", &mut scenario.watchers),
            ("leaderboard-readers", &mut scenario.leaderboard_readers),
        ] {
            if file.keys.contains_key(name) && crowd.is_finite() {
                *visitors = (f64::from(*visitors) * crowd).ceil() as u32;
            }
        }
        scenario.stages.clone_from(&file.stages);
    }

    /// Whether the flag with this long name was given, on the command line or by its variable.
    fn chooses(&self, name: &str) -> bool {
        let command = scenario_command();
        command.get_arguments().filter(|flag| flag.get_long() == Some(name)).any(|flag| {
            let defaults = flag.get_default_values().iter().map(|value| value.to_string_lossy());
            match self.given.0.value_source(flag.get_id().as_str()) {
                // A variable whose value had to be trimmed arrives as a changed default.
                Some(ValueSource::DefaultValue) => {
                    self.values_of(flag).join(",") != defaults.collect::<Vec<_>>().join(",")
                }
                source => source.is_some(),
            }
        })
    }

    fn values_of(&self, flag: &Arg) -> Vec<String> {
        let values = self.given.0.get_raw(flag.get_id().as_str()).into_iter().flatten();
        values.map(|value| value.to_string_lossy().into_owned()).collect()
    }
}

/// The scenario's flags, without their variables, which have been read already.
fn scenario_command() -> Command {
    Scenario::augment_args(Command::new("load").no_binary_name(true))
        .mut_args(|flag| flag.env(None))
}

fn first_line(error: clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().map(str::trim).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ").trim_start_matches("error: ").into()
}
