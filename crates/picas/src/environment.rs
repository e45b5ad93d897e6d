//! Reads the `PICAS_*` variables as people and charts really write them.
//!
//! Every setting is trimmed, and one that is blank counts as unset. A secret may be in a file: for
//! example, `PICAS_REDIS_FILE` names a file that holds the value of `PICAS_REDIS`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Command};

const PREFIX: &str = "PICAS_";

/// The warnings about settings that were collected before the log was set up.
pub type Warnings = BTreeSet<String>;

/// Returns a variable's trimmed value, unless it is blank.
fn value(variable: &str) -> Option<String> {
    clean(&std::env::var(variable).ok()?)
}

pub fn is_set(variable: &str) -> bool {
    value(variable).is_some()
}

fn clean(text: &str) -> Option<String> {
    Some(text.trim_start_matches('\u{FEFF}').trim().to_owned()).filter(|text| !text.is_empty())
}

/// Returns the value of a secret's variable or, if that is unset, the contents of its file.
pub fn secret(variable: &str, warnings: &mut Warnings) -> Result<Option<String>, String> {
    let file_variable = format!("{variable}_FILE");
    match (value(variable), value(&file_variable)) {
        (None, Some(path)) => {
            let text = std::fs::read_to_string(&path)
                .map_err(|cause| format!("{file_variable}: can't read {path}: {cause}"))?;
            let secret = clean(&text);
            if secret.is_none() {
                warnings
                    .insert(format!("{file_variable}: {path} is empty, so {variable} is unset"));
            }
            Ok(secret)
        }
        (Some(secret), Some(_)) => {
            warnings.insert(format!("{file_variable} is ignored, because {variable} is set"));
            Ok(Some(secret))
        }
        (secret, None) => Ok(secret),
    }
}

/// Returns the file of this variable, if `secret` is what was read from it.
pub fn source_file(variable: &str, secret: &str) -> Option<PathBuf> {
    let path = value(&format!("{variable}_FILE")).filter(|_| value(variable).is_none())?;
    (clean(&std::fs::read_to_string(&path).ok()?)? == secret).then(|| path.into())
}

/// Returns the command line, trimmed, and without each flag whose value is blank. A blank flag whose
/// variable is set stays, because that is how the variable is overridden.
pub fn arguments(warnings: &mut Warnings) -> Vec<OsString> {
    let trim = |word: OsString| word.to_str().map(|text| text.trim().into()).unwrap_or(word);
    let (mut words, mut kept) = (std::env::args_os().map(trim).peekable(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let blank_flag = match text.split_once('=') {
            _ if !text.starts_with("--") => None,
            Some((flag, value)) => value.is_empty().then_some(flag),
            None => words.next_if(|value| value.is_empty()).map(|_| &*text),
        };
        match blank_flag.map(|flag| (flag, variable_for(flag))) {
            None => kept.push(word),
            Some((flag, Some(variable))) => {
                warnings.insert(format!("{variable} is ignored, because {flag} is given as blank"));
                kept.push(format!("{flag}=").into());
            }
            Some((_, None)) => {}
        }
    }
    kept
}

/// Gives each flag of the chosen subcommand the clean value of its variable. Settings that only other
/// subcommands have are not read, since all services often share one set of variables.
pub fn apply(
    mut command: Command,
    first_argument: Option<&OsString>,
    warnings: &mut Warnings,
) -> Result<Command, String> {
    let Some(chosen) = first_argument.and_then(|name| command.find_subcommand_mut(name)) else {
        return clean_flags(command, warnings);
    };
    *chosen = clean_flags(std::mem::take(chosen), warnings)?;
    Ok(command.mut_args(|flag| flag.env(None)))
}

fn clean_flags(command: Command, warnings: &mut Warnings) -> Result<Command, String> {
    let mut failure = None;
    let command = command.mut_args(|flag| match clean_value(&flag, warnings) {
        Ok(value) => with_value(flag, value),
        Err(cause) => {
            failure = Some(cause);
            flag
        }
    });
    failure.map_or(Ok(command), Err)
}

/// A flag is a secret if it is marked `hide_env_values`.
fn clean_value(flag: &Arg, warnings: &mut Warnings) -> Result<Option<String>, String> {
    let Some(variable) = variable_of(flag) else { return Ok(None) };
    if flag.is_hide_env_values_set() {
        return secret(variable, warnings);
    }
    // The items of a list may be on lines of their own, and the last may be followed by a comma.
    let tidy = |list: String| {
        let items: Vec<_> = list.split([',', '\n']).filter_map(clean).collect();
        clean(&items.join(","))
    };
    Ok(if flag.get_value_delimiter().is_some() {
        value(variable).and_then(tidy)
    } else {
        value(variable)
    })
}

/// clap has read the variable already, and can't be given another value for it. So if the clean
/// value differs, the flag forgets its variable and takes that value as its default.
fn with_value(flag: Arg, clean: Option<String>) -> Arg {
    let raw = variable_of(&flag).and_then(|variable| std::env::var(variable).ok());
    match clean {
        _ if clean == raw => flag,
        Some(value) => {
            let is_secret = flag.is_hide_env_values_set();
            flag.env(None).default_value(value).hide_default_value(is_secret)
        }
        None => flag.env(None),
    }
}

fn variable_of(flag: &Arg) -> Option<&str> {
    flag.get_env()?.to_str()
}

/// Returns the variable from which a flag, such as `--grace`, would take a value, if it is set.
pub fn variable_for(flag: &str) -> Option<String> {
    let variable = format!("{PREFIX}{}", flag.strip_prefix("--")?.to_uppercase().replace('-', "_"));
    let file = format!("{variable}_FILE");
    [variable, file].into_iter().find(|name| is_set(name))
}

/// Warns of each `PICAS_*` variable that neither a subcommand nor `secrets` has, and of each whose
/// value has kept its quotes.
pub fn warn_of_mistakes(command: &Command, secrets: &[&str], warnings: &mut Warnings) {
    let flags = command.get_subcommands().flat_map(Command::get_arguments);
    let with_variable =
        flags.filter_map(|flag| Some((variable_of(flag)?, flag.is_hide_env_values_set())));
    let mut known = BTreeSet::new();
    for (variable, is_secret) in with_variable.chain(secrets.iter().map(|&secret| (secret, true))) {
        known.insert(variable.to_owned());
        known.extend(is_secret.then(|| format!("{variable}_FILE")));
    }
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_quoted = |quote| {
            value.trim().strip_prefix(quote).is_some_and(|rest: &str| rest.ends_with(quote))
        };
        if known.contains(&*name) && ['"', '\''].into_iter().any(is_quoted) {
            warnings.insert(format!("{name} is in quotes, which count as part of its value"));
        }
        let upper = name.to_uppercase();
        if upper.starts_with(PREFIX) && !known.contains(&*name) && !is_service_link(&name, &value) {
            let nearest =
                known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, &upper));
            let advice =
                nearest.map(|nearest| format!("; did you mean {nearest}?")).unwrap_or_default();
            warnings.insert(format!("{name} is not a setting of Picas, and is ignored{advice}"));
        }
    }
}

/// Whether Kubernetes sets such a variable in each pod for a Service, such as one named `picas-lobby`.
fn is_service_link(name: &str, value: &str) -> bool {
    let is_numbered_port = |rest: &str| rest.starts_with(|symbol: char| symbol.is_ascii_digit());
    name.ends_with("_SERVICE_HOST")
        || name.contains("_SERVICE_PORT")
        || name.split("_PORT_").skip(1).any(is_numbered_port)
        || name.ends_with("_PORT") && value.contains("://")
}
