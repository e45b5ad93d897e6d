//! A platform's public keys, from a URL or a file.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use serde::Deserialize;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const FETCH_WITHIN: Duration = Duration::from_secs(5);

/// A set of a dozen keys with their certificates is a tenth of this.
const MAX_BYTES: u64 = 256 * 1024;

#[derive(Clone, Debug)]
pub enum KeySource {
    Url(String),
    File(PathBuf),
}

pub struct Key {
    id: Option<String>,
    algorithm: Option<Algorithm>,
    pub decoding: DecodingKey,
}

#[derive(Deserialize)]
struct Set {
    /// Read one by one, so that a key of a kind that we don't know spoils no other.
    keys: Vec<serde_json::Value>,
}

impl FromStr for KeySource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once("://") {
            Some(("https" | "http", _)) if text.parse::<ureq::http::Uri>().is_ok() => {
                Ok(Self::Url(text.into()))
            }
            None if !text.is_empty() => Ok(Self::File(text.into())),
            _ => Err("write an https:// URL, or a file's path"),
        }
    }
}

impl KeySource {
    /// Blocks.
    pub(crate) fn load(&self) -> Result<Vec<Key>, String> {
        let text = match self {
            Self::Url(url) => {
                fetch(url).map_err(|cause| format!("can't fetch the JWKS: {cause}"))?
            }
            Self::File(path) => std::fs::read_to_string(path)
                .map_err(|cause| format!("can't read the JWKS in {}: {cause}", path.display()))?,
        };
        let set: Set = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|_| r#"the JWKS is not JSON of the form {"keys": […]}"#)?;
        let keys: Vec<_> = set.keys.into_iter().filter_map(Key::read).collect();
        if keys.is_empty() {
            return Err("the JWKS has no RSA, EC or Ed25519 key for signatures".into());
        }
        Ok(keys)
    }
}

impl Key {
    fn read(json: serde_json::Value) -> Option<Self> {
        let algorithm = json.get("alg").map(Algorithm::deserialize).transpose().ok()?;
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        let signs =
            jwk.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature);
        // A shared secret in a public document would let anyone sign.
        let decoding =
            DecodingKey::from_jwk(&jwk).ok().filter(|it| it.family() != AlgorithmFamily::Hmac)?;
        signs.then_some(Self { id: jwk.common.key_id, algorithm, decoding })
    }

    pub fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || self.id.is_none() || header.kid == self.id)
            && self.decoding.family() == header.alg.family()
            && self.algorithm.is_none_or(|algorithm| algorithm == header.alg)
    }
}

fn fetch(url: &str) -> Result<String, ureq::Error> {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(provider);
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(url.starts_with("https:"))
        .timeout_global(Some(FETCH_WITHIN))
        .build()
        .new_agent();
    agent.get(url).call()?.body_mut().with_config().limit(MAX_BYTES).read_to_string()
}
