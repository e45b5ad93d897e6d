//! The browser client, embedded in the binary.

mod asset_cache;
mod host_tags;
mod installation;
mod minify;
mod pages;
mod preview;
mod release;

use actix_web::http::header::{
    ACCEPT_LANGUAGE, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, HeaderValue,
    LOCATION, REFERRER_POLICY, VARY,
};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{Data, Path};
use actix_web::{HttpRequest, HttpResponse};
use flate2::Compression;
use picas_cluster::Node;
use picas_protocol::{ErrorCode, Failure};
use picas_runtime::BasePath;
use picas_runtime::http::HttpError;

use self::asset_cache::AssetCache;
use self::pages::LANGUAGES;
use self::preview::escape;
use self::release::source;
use crate::api::Router;
use crate::compression::{accepts_gzip, gzip};
use crate::settings::Settings;

struct Site {
    base_path: BasePath,
    /// Where this release's files are. Its name is a hash of them all, so a page never mixes two.
    assets: String,
    name: String,
    page: String,
    policy: String,
    manifest: String,
    service_worker: String,
    asset_cache: AssetCache,
}

/// Minifies and compresses the client. That keeps the thread busy, so a process does it before any of its
/// nodes has heartbeats to send.
pub fn prepare() {
    std::sync::LazyLock::force(&asset_cache::OWN);
}

pub fn routes(router: &mut Router, node: &Node, settings: &Settings) {
    router.app_data(node.clone());
    router.app_data(Site::new(settings, AssetCache::new(node.clone())));
    for path in pages::paths() {
        router.route(Method::GET, path, page);
    }
    router.route(Method::GET, "/assets/{release}/{path:.*}", asset);
    router.route(
        Method::GET,
        "/manifest.webmanifest",
        async |site: Data<Site>, request: HttpRequest| {
            send_text(&request, "application/manifest+json", &site.manifest)
        },
    );
    router.route(Method::GET, "/worker.js", async |site: Data<Site>, request: HttpRequest| {
        send_text(&request, "text/javascript; charset=utf-8", &site.service_worker)
    });
    router.fallback(wrong_address);
}

impl Site {
    fn new(
        Settings { socket_url, base_path, records, access, host_site, .. }: &Settings,
        asset_cache: AssetCache,
    ) -> Self {
        let socket_url = socket_url.as_deref().unwrap_or_default();
        let features = [
            ("guests", access.guests),
            ("records", records.is_some()),
            ("passwords", records.is_some() && access.passwords),
            ("platform", access.platform.is_some()),
        ];
        let features: Vec<_> =
            features.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        let assets = format!("{base_path}/assets/{}", asset_cache.own().name);
        let page = source("index.html")
            .replace("{{assets}}", &assets)
            .replace("{{socket_url}}", &escape(socket_url))
            .replace("{{base_path}}", &base_path.to_string())
            .replace("{{features}}", &features.join(" "))
            .replace("{{parts}}", &pages::part_table())
            .replace("{{routes}}", &pages::route_table(base_path));
        let page = host_tags::fill(&page, host_site, &access.frame_ancestors, &assets);
        let logo = host_tags::logo_source(host_site);
        // A source in a policy can't have a query.
        let socket = socket_url.split('?').next().unwrap_or_default();
        let framers = access.frame_ancestors.join(" ");
        let framers = if framers.is_empty() { "'none'" } else { &framers };
        let policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:{logo}; \
             manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors {framers}; \
             connect-src 'self' {socket}"
        );
        let policy = policy.trim_end().to_owned();
        let manifest = installation::manifest(host_site.name(), base_path, &assets);
        let service_worker = installation::service_worker(
            base_path,
            &assets,
            &page.replacen("{{head}}", "", 1),
            &policy,
        );
        Self {
            base_path: base_path.clone(),
            assets,
            name: host_site.name().into(),
            page,
            policy,
            manifest,
            service_worker,
            asset_cache,
        }
    }
}

/// Sends a person who has mistyped an address to the page that they meant, or shows them a 404
/// page. Programs use other paths and methods, and get a problem in JSON.
async fn wrong_address(
    site: Data<Site>,
    node: Data<Node>,
    request: HttpRequest,
) -> Result<HttpResponse, HttpError> {
    let is_for_programs = matches!(request.path().split('/').nth(1), Some("api" | "ws"));
    if is_for_programs || !matches!(*request.method(), Method::GET | Method::HEAD) {
        return Err(HttpError::no_such_route());
    }
    if let Some(path) = pages::intended(request.path()) {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        return Ok(HttpResponse::TemporaryRedirect()
            .insert_header((LOCATION, format!("{}{path}{query}", site.base_path)))
            .finish());
    }
    let mut response = page(site, node, request).await;
    *response.status_mut() = StatusCode::NOT_FOUND;
    Ok(response)
}

async fn page(site: Data<Site>, node: Data<Node>, request: HttpRequest) -> HttpResponse {
    let path = request.match_pattern().unwrap_or_default();
    let tags = preview::tags(&node, &request, &site.name, &site.assets).await
        + &pages::links(&site.assets, &path, likely_language(&request));
    let html = site.page.replacen("{{head}}", &tags, 1);
    let mut response = send_text(&request, "text/html; charset=utf-8", &html);
    let policy =
        HeaderValue::try_from(&site.policy).expect("the settings in a policy have been checked");
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, policy);
    // The path of an invite or a match is all that it takes to open it.
    response.headers_mut().insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    response
}

/// Sends a text that changes with the release or the settings, and so must be asked for each time.
fn send_text(request: &HttpRequest, media_type: &str, text: &str) -> HttpResponse {
    let mut response = HttpResponse::Ok();
    response
        .content_type(media_type)
        .insert_header((CACHE_CONTROL, "no-cache"))
        .insert_header((VARY, "accept-encoding"))
        .insert_header(("x-content-type-options", "nosniff"));
    if !accepts_gzip(request) {
        return response.body(text.to_owned());
    }
    response
        .insert_header((CONTENT_ENCODING, "gzip"))
        .body(gzip(text.as_bytes(), Compression::default()))
}

/// The language that the client will use, unless the player has chosen another in its settings.
fn likely_language(request: &HttpRequest) -> &'static str {
    let wanted = request.headers().get(ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
    let known = |tag: &str| LANGUAGES.into_iter().find(|code| tag.trim().starts_with(code));
    wanted.unwrap_or_default().split(',').find_map(known).unwrap_or(LANGUAGES[0])
}

async fn asset(
    site: Data<Site>,
    path: Path<(String, String)>,
    request: HttpRequest,
) -> Result<HttpResponse, HttpError> {
    let (release, path) = path.into_inner();
    let release = site.asset_cache.find(&release).await.map_err(|_| Failure::unavailable())?;
    let asset = release.as_ref().and_then(|release| release.files.get(&path));
    let asset =
        asset.ok_or_else(|| HttpError::new(ErrorCode::NotFound, "no release has this file"))?;
    let mut response = HttpResponse::Ok();
    response
        .content_type(media_type(&path))
        .insert_header((CACHE_CONTROL, "max-age=31536000, immutable"))
        .insert_header((VARY, "accept-encoding"));
    // A browser never sniffs a module's type, and this header would add 3 KB to a first load.
    if !path.ends_with(".js") {
        response.insert_header(("x-content-type-options", "nosniff"));
    }
    Ok(match accepts_gzip(&request) {
        true => response.insert_header((CONTENT_ENCODING, "gzip")).body(asset.gzipped.clone()),
        false => response.body(asset.plain.clone()),
    })
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        // A module is always read as UTF-8.
        Some("js") => "text/javascript",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}
