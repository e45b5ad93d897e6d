//! The browser client, embedded in the binary.

use std::io::Write;
use std::rc::Rc;

use actix_web::http::Method;
use actix_web::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, VARY};
use actix_web::web::{Bytes, Data, Path, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use flate2::Compression;
use flate2::write::GzEncoder;
use include_dir::{Dir, File, include_dir};
use picas_protocol::ErrorCode;
use picas_runtime::http::Refused;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::api::route;

static WEB: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/web");

/// The paths at which the client has a screen.
const PAGES: [&str; 4] = ["/", "/rules", "/m/{id}", "/o/{id}"];

struct Site {
    page: Rc<str>,
    policy: String,
    /// By `RELEASE/PATH`. The release is a hash of all the files, so a page never mixes two of them.
    assets: FxHashMap<String, Asset>,
}

struct Asset {
    plain: &'static [u8],
    gzipped: Bytes,
    kind: &'static str,
}

pub fn routes(config: &mut ServiceConfig, socket_url: Option<&str>) {
    config.app_data(Data::new(Site::new(socket_url.unwrap_or_default())));
    for path in PAGES {
        config.service(route(Method::GET, path, page));
    }
    config.service(route(Method::GET, "/assets/{path:.*}", asset));
}

impl Site {
    fn new(socket_url: &str) -> Self {
        let mut files = files_in(&WEB);
        files.sort_by_key(|file| file.path());
        let digest = files.iter().fold(Sha256::new(), |hash, file| {
            hash.chain_update(file.path().as_os_str().as_encoded_bytes())
                .chain_update(file.contents())
        });
        let release: String =
            digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect();
        let template = WEB.get_file("index.html").and_then(File::contents_utf8).unwrap_or_default();
        let page = template.replace("{{assets}}", &format!("/assets/{release}"));
        // A source in a policy can't have a query.
        let socket = socket_url.split('?').next().unwrap_or_default();
        Self {
            page: page.replace("{{socket_url}}", &socket_url.replace('&', "&amp;")).into(),
            policy: format!(
                "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                 manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                 connect-src 'self' {socket}"
            ),
            assets: files
                .iter()
                .map(|it| (format!("{release}/{}", it.path().display()), Asset::new(it)))
                .collect(),
        }
    }
}

impl Asset {
    fn new(file: &'static File<'static>) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let gzipped = encoder.write_all(file.contents()).and_then(|()| encoder.finish());
        let kind = match file.path().extension().and_then(|extension| extension.to_str()) {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            Some("webmanifest") => "application/manifest+json",
            _ => "application/octet-stream",
        };
        Self {
            plain: file.contents(),
            gzipped: gzipped.expect("writing to memory can't fail").into(),
            kind,
        }
    }
}

fn files_in(dir: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_in)).collect()
}

async fn page(site: Data<Site>) -> HttpResponse {
    HttpResponse::Ok()
        .content_type("text/html; charset=utf-8")
        .insert_header((CACHE_CONTROL, "no-cache"))
        .insert_header(("content-security-policy", site.policy.trim_end()))
        .insert_header(("x-content-type-options", "nosniff"))
        // The path of an invite or a match is all that it takes to open it.
        .insert_header(("referrer-policy", "no-referrer"))
        .body(site.page.to_string())
}

async fn asset(
    site: Data<Site>,
    path: Path<String>,
    request: HttpRequest,
) -> Result<HttpResponse, Refused> {
    let missing = || Refused::new(ErrorCode::NotFound, "this release has no such file");
    let asset = site.assets.get(path.as_str()).ok_or_else(missing)?;
    let mut response = HttpResponse::Ok();
    response
        .content_type(asset.kind)
        .insert_header((CACHE_CONTROL, "public, max-age=31536000, immutable"))
        .insert_header((VARY, "accept-encoding"))
        .insert_header(("x-content-type-options", "nosniff"));
    let accepted = request.headers().get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    Ok(match accepted.is_some_and(|encodings| encodings.contains("gzip")) {
        true => response.insert_header((CONTENT_ENCODING, "gzip")).body(asset.gzipped.clone()),
        false => response.body(asset.plain),
    })
}
