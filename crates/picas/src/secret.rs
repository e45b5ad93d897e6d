//! Lets secrets be given in files. For example, `PICAS_REDIS_FILE` names a file that holds the
//! value of `PICAS_REDIS`.

use clap::Command;

/// Returns the value of an environment variable or, if it is unset or empty, the contents of the
/// file that `<variable>_FILE` names.
pub fn read(variable: &str) -> Result<Option<String>, String> {
    let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let (value, file) = (set(variable), format!("{variable}_FILE"));
    let Some(path) = set(&file).filter(|_| value.is_none()) else { return Ok(value) };
    let text = std::fs::read_to_string(&path)
        .map_err(|cause| format!("{file}: can't read {path}: {cause}"))?;
    Ok(Some(text.trim_start_matches('\u{FEFF}').trim().to_owned()))
}

/// Lets each secret flag, meaning one marked `hide_env_values`, take its value from a file. The
/// file's contents become the flag's default.
pub fn allow_files(mut command: Command) -> Result<Command, String> {
    let secrets = command.get_arguments().filter(|flag| flag.is_hide_env_values_set());
    let variables: Vec<_> = secrets
        .filter_map(|flag| Some((flag.get_id().clone(), flag.get_env()?.to_str()?.to_owned())))
        .collect();
    for (flag, variable) in variables {
        if let Some(value) = read(&variable)? {
            command =
                command.mut_arg(flag, |flag| flag.default_value(value).hide_default_value(true));
        }
    }
    for inner in command.get_subcommands_mut() {
        *inner = allow_files(std::mem::take(inner))?;
    }
    Ok(command)
}
