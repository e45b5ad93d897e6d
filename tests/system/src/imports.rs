//! The modules of the larger crates must not import each other in a circle.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A module's path within its crate.
type Module = Vec<String>;

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for folder in ["services/lobby", "services/presence", "crates/load"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join("src");
        let sources = read_modules(&root, Module::new());
        assert!(!dependencies(&sources).is_empty(), "{folder}");
        assert_eq!(circles(dependencies(&sources)), BTreeSet::new(), "{folder}");
    }
}

#[test]
fn a_circle_between_folders_is_found() {
    let source = |path: &str, text: &str| (path.split('/').map(Into::into).collect(), text.into());
    let mut sources = vec![
        source("a", ""),
        source("a/x", "use crate::b::Thing;"),
        source("a/y", "use super::x::Other;"),
        source("b", "use crate::{c, d};"),
        source("c", ""),
        source("d", ""),
    ];
    assert_eq!(circles(dependencies(&sources)).len(), 0);
    sources[5].1 = "fn f() { crate::a::y::g() }".into();
    assert_eq!(circles(dependencies(&sources)).len(), 3);
}

/// Each module's source, without its comments and unit tests.
fn read_modules(folder: &Path, module: Module) -> Vec<(Module, String)> {
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = module.clone();
        module.extend((!["mod", "lib"].contains(&name)).then(|| name.to_owned()));
        if path.is_dir() {
            return read_modules(&path, module);
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        if name == "tests" { Vec::new() } else { vec![(module, code)] }
    };
    folder.read_dir().unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// An import between two folders counts as one between the folders as a whole.
fn dependencies(sources: &[(Module, String)]) -> BTreeSet<(Module, Module)> {
    let mut edges = BTreeSet::new();
    for (from, code) in sources {
        let parent = &from[..from.len().saturating_sub(1)];
        for (prefix, base) in [("crate::", &[][..]), ("super::", parent), ("self::", from)] {
            for name in code.split(prefix).skip(1).flat_map(first_names) {
                let child = [base, &[name.to_owned()]].concat();
                let is_module = sources.iter().any(|(module, _)| *module == child);
                let to = if is_module { child } else { base.to_vec() };
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let cut = |module: &Module| module[..module.len().min(shared + 1)].to_vec();
                edges.extend((*from != to).then(|| (cut(from), cut(&to))));
            }
        }
    }
    edges
}

/// The first name of a path such as `a::b`, or of each path in a list such as `{a::b, c}`.
fn first_names(paths: &str) -> Vec<&str> {
    let list = paths.strip_prefix('{').and_then(|list| list.split(';').next());
    let paths = list.map_or(vec![paths], |list| list.split(',').collect());
    let is_delimiter = |symbol: char| !symbol.is_alphanumeric() && symbol != '_';
    let names = paths.into_iter().filter_map(|path| path.trim().split(is_delimiter).next());
    names.filter(|name| !name.is_empty()).collect()
}

/// Removes the imports that can't be part of a circle, and returns the rest.
fn circles(mut edges: BTreeSet<(Module, Module)>) -> BTreeSet<(Module, Module)> {
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if edges.len() == before {
            return edges;
        }
    }
}
