//! Reads a scenario file into the words of a command line, and keeps the line of each.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::stages::{self, Stage};
use crate::value::{LONGEST, nearest, time};

/// Far more than any scenario, so that a wrong path is not read whole.
const MAX_FILE_BYTES: u64 = 1 << 20;

const MAX_STAGES: usize = 1000;
const MAX_NAME_CHARS: usize = 40;

const STAGE_KEYS: [&str; 4] = ["name", "duration", "matches", "threshold"];

/// The keys whose value is a table of weights.
const WEIGHTED: [&str; 2] = ["mix", "players"];

/// A scenario file whose keys are all known. Their values have yet to be checked.
pub struct ScenarioFile {
    /// By the name of the key's flag.
    pub keys: BTreeMap<String, Key>,
    pub stages: Vec<Stage>,
}

pub struct Key {
    pub line: usize,
    /// Each value as a flag would take it, with its line.
    pub values: Vec<(usize, String)>,
}

pub fn on_line(line: usize, message: impl Display) -> String {
    format!("line {line}: {message}")
}

/// Reads a file whose keys may be any of `flags`, and `stages`.
pub fn read(path: &Path, flags: &[&str]) -> Result<ScenarioFile, String> {
    let file = std::fs::File::open(path).map_err(|cause| cause.to_string())?;
    let text = std::io::read_to_string(std::io::Read::take(file, MAX_FILE_BYTES + 1));
    let text = text.map_err(|cause| format!("{cause}; a scenario is a TOML file in UTF-8"))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err("a scenario has at most 1 MiB".into());
    }
    let source = Source(&text);
    let table = DeTable::parse(&text).map_err(|error| {
        let line = source.line_at(error.span().map_or(0, |span| span.start));
        on_line(line, error.message().replace('\n', "; "))
    })?;
    let mut file = ScenarioFile { keys: BTreeMap::new(), stages: Vec::new() };
    let known = [flags, &["stages"]].concat();
    for (name, (line, value)) in source.entries(table.get_ref(), &known, "a scenario")? {
        if name == "stages" {
            file.stages = source.stages(line, value)?;
        } else {
            file.keys.insert(name.into(), Key { line, values: source.values(name, value)? });
        }
    }
    Ok(file)
}

/// The text of the file, which the positions of its values refer to.
struct Source<'a>(&'a str);

type Value<'a> = Spanned<DeValue<'a>>;

impl Source<'_> {
    fn line_at(&self, offset: usize) -> usize {
        self.0.get(..offset).unwrap_or_default().matches('\n').count() + 1
    }

    fn line<T>(&self, item: &Spanned<T>) -> usize {
        self.line_at(item.span().start)
    }

    /// Returns a table's values and their lines, by the known name of each key.
    fn entries<'k, 'v>(
        &self,
        table: &'v DeTable<'v>,
        known: &[&'k str],
        owner: &str,
    ) -> Result<BTreeMap<&'k str, (usize, &'v Value<'v>)>, String> {
        let mut entries = BTreeMap::new();
        for (key, value) in table {
            let (line, typed) = (self.line(key), key.get_ref());
            let plain = typed.to_lowercase().replace('_', "-");
            let name = nearest(&plain, known.iter().copied());
            if name != plain {
                let advice = match owner {
                    "a stage" if strsim::damerau_levenshtein(name, &plain) > 2 => {
                        "a key of the whole run goes above the first [[stages]]".into()
                    }
                    _ => format!("did you mean {name:?}?"),
                };
                return Err(on_line(line, format!("{typed:?} is not a key of {owner}; {advice}")));
            }
            if let Some((other, _)) = entries.insert(name, (line, value)) {
                return Err(on_line(line.max(other), format!("{name} is there twice")));
            }
        }
        Ok(entries)
    }

    fn values(&self, name: &str, value: &Value) -> Result<Vec<(usize, String)>, String> {
        let with_line = |value| Ok((self.line(value), self.text(name, value)?));
        match value.get_ref() {
            DeValue::Array(values) => values.iter().map(with_line).collect(),
            DeValue::Table(weights) if WEIGHTED.contains(&name) && weights.is_empty() => {
                Err(on_line(self.line(value), format!("{name} needs a weight above 0")))
            }
            DeValue::Table(weights) if WEIGHTED.contains(&name) => {
                let weight = |(kind, weight): (&Spanned<_>, _)| {
                    Ok((
                        self.line(kind),
                        format!("{}={}", kind.get_ref(), self.text(name, weight)?),
                    ))
                };
                weights.iter().map(weight).collect()
            }
            _ => Ok(vec![with_line(value)?]),
        }
    }

    fn text(&self, name: &str, value: &Value) -> Result<String, String> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map(|number| number.to_string())
                .map_err(|cause| on_line(self.line(value), cause)),
            // This writes 5.0 as 5, which a whole number's parser accepts.
            DeValue::Float(number) => number
                .as_str()
                .parse::<f64>()
                .map(|number| number.to_string())
                .map_err(|cause| on_line(self.line(value), cause)),
            DeValue::Boolean(truth) => Ok(truth.to_string()),
            DeValue::Datetime(instant) => Ok(instant.to_string()),
            DeValue::Array(_) | DeValue::Table(_) => {
                Err(on_line(self.line(value), format!("{name} takes a value, or a list of values")))
            }
        }
    }

    fn stages(&self, line: usize, list: &Value) -> Result<Vec<Stage>, String> {
        let list = list.get_ref().as_array();
        let list = list.ok_or_else(|| on_line(line, "begin each stage with [[stages]]"))?;
        if list.len() > MAX_STAGES {
            return Err(on_line(line, format!("a scenario has at most {MAX_STAGES} stages")));
        }
        let mut stages = Vec::new();
        for value in list.iter() {
            stages.push(self.stage(value, &stages)?);
        }
        match stages::length(&stages) {
            length if !length.is_zero() && length <= LONGEST => Ok(stages),
            _ => Err(on_line(line, "the stages must last more than 0s, and at most 30 days")),
        }
    }

    fn stage(&self, value: &Value, earlier: &[Stage]) -> Result<Stage, String> {
        let (line, table) = (self.line(value), value.get_ref().as_table());
        let table = table.ok_or_else(|| on_line(line, "begin each stage with [[stages]]"))?;
        let entries = self.entries(table, &STAGE_KEYS, "a stage")?;
        let required = |key: &str| {
            let missing = || on_line(line, format!("this stage has no {key}"));
            let (line, value) = entries.get(key).ok_or_else(missing)?;
            Ok::<_, String>((*line, self.text(key, value)?))
        };
        let invalid = |key: &str, line, why: &str| on_line(line, format!("{key}: {why}"));

        let (at, text) = required("duration")?;
        let duration = time(&text).map_err(|why| invalid("duration", at, &why))?;
        let (at, text) = required("matches")?;
        let matches = text
            .trim()
            .parse()
            .map_err(|_| invalid("matches", at, "write a whole number from 0"))?;
        let (at, name) = match entries.contains_key("name") {
            true => required("name")?,
            false => (line, format!("stage {}", earlier.len() + 1)),
        };
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control)
        {
            return Err(invalid("name", at, &format!("write 1 to {MAX_NAME_CHARS} characters")));
        }
        if earlier.iter().any(|stage| stage.name == name) {
            return Err(invalid("name", at, "an earlier stage has this name"));
        }
        let mut thresholds = Vec::new();
        if let Some((at, list)) = entries.get("threshold") {
            if duration.is_zero() {
                return Err(invalid("threshold", *at, "a stage of 0s has no figures"));
            }
            for (at, text) in self.values("threshold", list)? {
                for bound in text.split(',') {
                    thresholds
                        .push(bound.parse().map_err(|why: String| invalid("threshold", at, &why))?);
                }
            }
        }
        Ok(Stage { name, duration, matches, thresholds })
    }
}
