//! The client's routes, and the files that each one needs.
//!
//! `web/routes.json` maps each route's name to its path. The route's screen is
//! `features/NAME/screen.js`, and the rest is found by following that module's imports.
//! `web/parts.json` names the modules that a screen loads only when it needs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use picas_runtime::BasePath;
use serde::Serialize;

use super::release::{source, sources_in};

/// The languages for which the client has strings. The first is the default.
pub const LANGUAGES: [&str; 2] = ["en", "es"];

/// The modules that every page loads.
static SHELL: LazyLock<BTreeSet<String>> = LazyLock::new(|| with_imports("main.js"));

static ROUTES: LazyLock<BTreeMap<&str, Route>> = LazyLock::new(|| {
    let route = |(name, path): (&'static str, &str)| {
        (
            name,
            Route { path: path.into(), bundle: Bundle::new(format!("features/{name}/screen.js")) },
        )
    };
    read_table("routes.json").map(route).collect()
});

fn read_table(file: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let table: BTreeMap<_, _> =
        serde_json::from_str(source(file)).expect("the file maps names to paths");
    table.into_iter()
}

/// The client reads this as its `RouteConfig`.
#[derive(Clone, Serialize)]
struct Route {
    path: String,
    #[serde(flatten)]
    bundle: Bundle,
}

/// A module, and all that must be loaded with it.
#[derive(Clone, Serialize)]
struct Bundle {
    entry: String,
    /// The modules and style sheets that it needs, apart from those of the shell.
    files: Vec<String>,
    /// The folders whose strings it needs, apart from `ui`.
    strings: Vec<String>,
}

impl Bundle {
    /// It gets the styles and strings of each feature from which it loads a module.
    fn new(entry: String) -> Self {
        let modules = &with_imports(&entry) - &SHELL;
        let features: BTreeSet<_> = modules
            .iter()
            .filter_map(|module| module.strip_prefix("features/")?.split('/').next())
            .map(|feature| format!("features/{feature}"))
            .collect();
        let styles = features
            .iter()
            .flat_map(|folder| sources_in(folder))
            .filter(|file| file.ends_with(".css"));
        let files = styles.chain(modules).collect();
        let has_strings = |folder: &String| !source(&format!("{folder}/strings.en.js")).is_empty();
        Self { entry, files, strings: features.into_iter().filter(has_strings).collect() }
    }
}

/// The path patterns at which the client has a screen, such as `/m/{match}`.
pub fn paths() -> impl Iterator<Item = &'static str> {
    ROUTES.values().map(|route| route.path.as_str())
}

/// The path of the screen from which this one differs only in its slashes, in the case of its fixed
/// words, or in a final `index.html`.
pub fn intended(path: &str) -> Option<String> {
    fn segments(path: &str) -> Vec<&str> {
        path.split('/').filter(|segment| !segment.is_empty()).collect()
    }
    let given = segments(path.strip_suffix("/index.html").unwrap_or(path));
    paths().map(segments).filter(|pattern| pattern.len() == given.len()).find_map(|pattern| {
        let corrected =
            pattern.iter().zip(&given).map(|(&wanted, &given)| match wanted.starts_with('{') {
                true => Some(given),
                false => wanted.eq_ignore_ascii_case(given).then_some(wanted),
            });
        let corrected = format!("/{}", corrected.collect::<Option<Vec<_>>>()?.join("/"));
        (corrected != path).then_some(corrected)
    })
}

/// The table of routes as JSON, for the client's router and loader.
pub fn route_table(base_path: &BasePath) -> String {
    let under_base =
        |route: &Route| Route { path: format!("{base_path}{}", route.path), ..route.clone() };
    let table: BTreeMap<_, _> =
        ROUTES.iter().map(|(name, route)| (name, under_base(route))).collect();
    serde_json::to_string(&table).expect("a route holds only strings")
}

/// The table of parts as JSON, for the client's loader.
pub fn part_table() -> String {
    let table: BTreeMap<_, _> =
        read_table("parts.json").map(|(name, entry)| (name, Bundle::new(entry.into()))).collect();
    serde_json::to_string(&table).expect("a bundle holds only strings")
}

/// The modules, styles and strings that the route at `path` needs. With no such route, those of the shell.
pub fn files(path: &str, language: &str) -> Vec<String> {
    let bundle = ROUTES.values().find(|route| route.path == path).map(|route| &route.bundle);
    let folders = bundle.into_iter().flat_map(|bundle| &bundle.strings).map(String::as_str);
    let strings = folders.chain(["ui"]).map(|folder| format!("{folder}/strings.{language}.js"));
    bundle
        .into_iter()
        .flat_map(|bundle| &bundle.files)
        .chain(&*SHELL)
        .cloned()
        .chain(strings)
        .collect()
}

/// The `<link>` tags for those files, so that a browser fetches them in one round trip. Otherwise
/// each level of imports would cost another.
pub fn links(assets: &str, path: &str, language: &str) -> String {
    let link = |file: &String| {
        let relation = if file.ends_with(".css") { "stylesheet" } else { "modulepreload" };
        format!(r#"<link rel="{relation}" href="{assets}/{file}" />"#)
    };
    files(path, language).iter().map(link).collect()
}

/// A module and all that it imports statically, directly or not.
fn with_imports(entry: &str) -> BTreeSet<String> {
    let (mut found, mut unread) = (BTreeSet::new(), vec![entry.to_owned()]);
    while let Some(module) = unread.pop() {
        if !found.insert(module.clone()) {
            continue;
        }
        // Prettier puts the path of each static import at the end of a line that starts like this.
        let imports = source(&module)
            .lines()
            .filter(|line| line.starts_with("import ") || line.starts_with("} from "))
            .filter_map(|line| line.strip_suffix("\";")?.rsplit('"').next());
        unread.extend(imports.map(|relative| resolve(&module, relative)));
    }
    found
}

fn resolve(module: &str, relative: &str) -> String {
    let mut path: Vec<_> = module.split('/').collect();
    path.pop();
    for segment in relative.split('/') {
        match segment {
            "." => {}
            ".." => path.truncate(path.len().saturating_sub(1)),
            name => path.push(name),
        }
    }
    path.join("/")
}
