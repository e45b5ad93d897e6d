//! Reads the JSON of an earlier run.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Fields may be added to this version of the JSON, but none is ever removed.
pub const VERSION: u64 = 1;

pub fn read<T: DeserializeOwned>(file: &Path) -> Result<T, String> {
    let text = std::fs::read_to_string(file).map_err(|cause| cause.to_string())?;
    let not_ours = |cause| format!("this is not the JSON of `picas load`: {cause}");
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(not_ours)?;
    match json["version"].as_u64() {
        Some(version) if version > VERSION => Err(format!("version {version} needs a newer Picas")),
        _ => serde_json::from_value(json).map_err(not_ours),
    }
}
