//! The manifest and the service worker, with which the page installs as an app.

use picas_runtime::BasePath;
use serde_json::{Map, Value, json};

use super::minify::minify_script;
use super::pages::{self, LANGUAGES};
use super::release::source;

/// The light theme's background, in `ui/page.css`.
const PAPER: &str = "#f6f1e6";

pub fn manifest(name: &str, base_path: &BasePath, assets: &str) -> String {
    let home = format!("{base_path}/");
    let icon = |size: u16, purpose| json!({"src": format!("{assets}/icon-{size}.png"), "sizes": format!("{size}x{size}"), "type": "image/png", "purpose": purpose});
    json!({
        "name": name,
        "id": home,
        "start_url": home,
        "scope": home,
        "display": "standalone",
        "background_color": PAPER,
        "theme_color": PAPER,
        "icons": [icon(192, "any"), icon(512, "any"), icon(512, "maskable")],
    })
    .to_string()
}

/// The worker holds the page itself, and so can't get another release's during a deploy. Its text
/// changes with the release and with the settings, which is how a browser notices either.
pub fn service_worker(base_path: &BasePath, assets: &str, page: &str, policy: &str) -> String {
    let first_files =
        |language: &str| (language.to_owned(), Value::from(pages::files("/", language)));
    let release = json!({
        "assets": assets,
        "page": page,
        "policy": policy,
        "paths": pages::paths().map(|path| format!("{base_path}{path}")).collect::<Vec<_>>(),
        "files": LANGUAGES.into_iter().map(first_files).collect::<Map<_, _>>(),
    });
    format!("const RELEASE={release};{}", minify_script(source("worker.js")))
}
