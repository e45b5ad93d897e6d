//! Loads the host platform's public keys, as a JSON Web Key Set (JWKS), from a URL or a file.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use rustls::{ClientConfig, RootCertStore};
use serde::Deserialize;
use tokio::task::spawn_blocking;

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);

/// The largest JWKS that is fetched. A dozen keys with their certificates take about a tenth of
/// this.
const MAX_BYTES: usize = 256 * 1024;

/// Where the host platform's JSON Web Key Set is read from.
#[derive(Clone, Debug)]
pub enum KeySource {
    Url(String),
    File(PathBuf),
}

/// One public key of the set, for verifying the signatures of JWTs.
pub struct Key {
    id: Option<String>,
    algorithm: Option<Algorithm>,
    pub decoding: DecodingKey,
}

#[derive(Deserialize)]
struct Set {
    /// The keys are parsed one at a time, so that one of an unknown type does not invalidate the
    /// rest.
    keys: Vec<serde_json::Value>,
}

impl FromStr for KeySource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once("://") {
            Some(("https" | "http", _)) if reqwest::Url::parse(text).is_ok() => {
                Ok(Self::Url(text.into()))
            }
            None if !text.is_empty() => Ok(Self::File(text.into())),
            _ => Err("write an https:// URL, or a file's path"),
        }
    }
}

impl KeySource {
    pub(crate) async fn load(&self) -> Result<Vec<Key>, String> {
        match self.clone() {
            Self::Url(url) => match fetch(&url).await {
                Ok(text) => parse(&text),
                Err(cause) => Err(format!("can't fetch the JWKS: {}", with_causes(&*cause))),
            },
            Self::File(path) => {
                spawn_blocking(move || read_file(&path)).await.map_err(|cause| cause.to_string())?
            }
        }
    }
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<Key>, String> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| format!("can't read the JWKS in {}: {cause}", path.display()))?;
    parse(&text)
}

fn parse(text: &str) -> Result<Vec<Key>, String> {
    let set: Set = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|_| r#"the JWKS is not JSON of the form {"keys": […]}"#)?;
    let keys: Vec<_> = set.keys.into_iter().filter_map(Key::read).collect();
    if keys.is_empty() {
        return Err("the JWKS has no RSA, EC or Ed25519 key for signatures".into());
    }
    Ok(keys)
}

impl Key {
    fn read(json: serde_json::Value) -> Option<Self> {
        let algorithm = json.get("alg").map(Algorithm::deserialize).transpose().ok()?;
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        let signs = jwk
            .common
            .public_key_use
            .as_ref()
            .is_none_or(|usage| *usage == PublicKeyUse::Signature);
        // Reject symmetric keys. The key set is public, so anyone could sign tokens with such a
        // key.
        let decoding =
            DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        signs.then_some(Self { id: jwk.common.key_id, algorithm, decoding })
    }

    pub fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || self.id.is_none() || header.kid == self.id)
            && self.decoding.family() == header.alg.family()
            && self.algorithm.is_none_or(|algorithm| algorithm == header.alg)
    }
}

async fn fetch(url: &str) -> Result<String, Box<dyn Error + Send + Sync>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        spawn_blocking(rustls_native_certs::load_native_certs).await?.certs,
    );
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .https_only(url.starts_with("https:"))
        .user_agent("picas")
        .timeout(FETCH_TIMEOUT)
        .build()?;
    // The URL may hold a password, so it is left out of errors.
    let response = client.get(url).send().await.and_then(reqwest::Response::error_for_status);
    let mut response = response.map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(format!("it is larger than {MAX_BYTES} bytes").into());
        }
    }
    Ok(String::from_utf8(body)?)
}

/// Formats an error with its chain of sources. reqwest's own message says only that the request
/// failed, and the sources say why.
fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
