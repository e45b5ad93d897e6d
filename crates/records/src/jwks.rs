//! Loads the host platform's public keys, as a JSON Web Key Set (JWKS), from a URL or a file.

use std::error::Error;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use serde::Deserialize;
use serde_json::Value;
use tokio::task::spawn_blocking;

use crate::http_client::{self, with_causes};

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);

/// The largest JWKS that is fetched. A dozen keys with their certificates take about a tenth of
/// this.
const MAX_BYTES: usize = 256 * 1024;

/// The sizes of an RSA modulus that can be verified. Some platforms put a zero byte before it.
const RSA_BITS: RangeInclusive<usize> = 1024..=8200;

const INCOMPLETE: &str = "it lacks a field, or has one of the wrong type";

/// Where the host platform's JSON Web Key Set is read from.
#[derive(Clone, Debug)]
pub enum KeySource {
    Url(String),
    File(PathBuf),
}

/// The keys of a JWKS that can verify tokens, and those that can't.
#[derive(Default)]
pub struct KeySet {
    pub keys: Vec<Key>,
    pub unusable: Vec<UnusableKey>,
}

#[derive(PartialEq, Eq)]
pub struct UnusableKey {
    pub id: Option<String>,
    /// A line for the operator, which names the key and says why it can't be used.
    pub line: String,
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
    keys: Vec<Value>,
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
    pub(crate) async fn load(&self) -> Result<KeySet, String> {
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

pub(crate) fn read_file(path: &Path) -> Result<KeySet, String> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| format!("can't read the JWKS in {}: {cause}", path.display()))?;
    parse(&text)
}

fn parse(text: &str) -> Result<KeySet, String> {
    let set: Set = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|_| r#"the JWKS is not JSON of the form {"keys": […]}"#)?;
    let mut found = KeySet::default();
    for (number, json) in (1..).zip(set.keys) {
        let id = json["kid"].as_str().map(str::to_owned);
        match Key::read(json) {
            Ok(key) => found.keys.push(key),
            Err(why) => {
                let name = id.as_ref().map_or(format!("number {number}"), |id| format!("{id:?}"));
                let line = format!("key {name} of the JWKS can't be used: {why}");
                found.unusable.push(UnusableKey { id, line });
            }
        }
    }
    if found.keys.is_empty() {
        let causes: String = found.unusable.iter().map(|key| format!("; {}", key.line)).collect();
        return Err(format!("the JWKS has no RSA, EC or Ed25519 key for signatures{causes}"));
    }
    Ok(found)
}

impl Key {
    /// An error says why the key can't verify a token.
    fn read(json: Value) -> Result<Self, String> {
        let field = |name: &str| json[name].as_str();
        if let Some(usage) = field("use").filter(|&usage| usage != "sig") {
            return Err(format!(r#"its "use" is {usage:?}, and not "sig""#));
        }
        let usual = match (field("kty"), field("crv")) {
            (Some("RSA"), _) => Algorithm::RS256,
            (Some("EC"), Some("P-256")) => Algorithm::ES256,
            (Some("EC"), Some("P-384")) => Algorithm::ES384,
            (Some("OKP"), Some("Ed25519")) => Algorithm::EdDSA,
            (Some("EC" | "OKP"), _) => {
                return Err(format!(
                    "its curve is {}, and not P-256, P-384 or Ed25519",
                    json["crv"]
                ));
            }
            (Some("oct"), _) => {
                return Err("it is symmetric, so anyone who reads it could sign tokens".into());
            }
            _ => return Err(format!(r#"its "kty" is {}, and not RSA, EC or OKP"#, json["kty"])),
        };
        let algorithm = json.get("alg").map(Algorithm::deserialize).transpose().ok();
        let suits = |named: Algorithm| {
            named == usual || [named, usual].map(|a| a.family()) == [AlgorithmFamily::Rsa; 2]
        };
        let algorithm = algorithm.filter(|named| named.is_none_or(suits)).ok_or_else(|| {
            format!(r#"its "alg" is {}, which this key can't verify"#, json["alg"])
        })?;
        let jwk = Jwk::deserialize(&json).map_err(|_| INCOMPLETE)?;
        let decoding = DecodingKey::from_jwk(&jwk).map_err(|error| match error.kind() {
            ErrorKind::Base64(_) => "its numbers are not in URL-safe base64 without padding",
            _ => INCOMPLETE,
        })?;
        // Verifying any signature checks the point of a curve, but not the size of a modulus.
        // The library panics on an Ed25519 key that is too short.
        let is_short = decoding.try_get_as_bytes().is_ok_and(|point| point.len() < 32);
        if is_short || jsonwebtoken::crypto::verify("", &[], &decoding, usual).is_err() {
            return Err("it is not a point on its curve".into());
        }
        let bits = field("n").map(|modulus| modulus.len() * 6 / 8 * 8);
        if let Some(bits) =
            bits.filter(|bits| usual == Algorithm::RS256 && !RSA_BITS.contains(bits))
        {
            return Err(format!("its modulus has {bits} bits, and not from 1024 to 8192"));
        }
        Ok(Self { id: jwk.common.key_id, algorithm, decoding })
    }

    pub fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || self.id.is_none() || header.kid == self.id)
            && self.decoding.family() == header.alg.family()
            && self.algorithm.is_none_or(|algorithm| algorithm == header.alg)
    }
}

async fn fetch(url: &str) -> Result<String, Box<dyn Error + Send + Sync>> {
    let client = http_client::builder(url).await?.timeout(FETCH_TIMEOUT).build()?;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_key_that_cannot_be_used_is_named_with_its_cause() {
        let rsa = |bytes: usize| json!({"kty": "RSA", "e": "AQAB", "n": "____".repeat(bytes / 3)});
        let with = |mut key: Value, field: &str, value: &str| {
            key[field] = value.into();
            key
        };
        let zeros = "A".repeat(43);
        for (key, cause) in [
            (json!({"kty": "oct", "k": zeros}), "symmetric"),
            (json!({"kty": "AKP"}), r#""kty" is "AKP""#),
            (json!({"kty": "EC", "crv": "P-521", "x": zeros, "y": zeros}), "P-521"),
            (json!({"kty": "EC", "crv": "P-256", "x": zeros, "y": zeros}), "not a point"),
            (json!({"kty": "OKP", "crv": "Ed25519", "x": "AAAA"}), "not a point"),
            (json!({"kty": "RSA", "x5c": ["AAAA"]}), "lacks a field"),
            (rsa(63), "504 bits"),
            (rsa(2049), "16392 bits"),
            (with(rsa(258), "use", "enc"), r#""use" is "enc""#),
            (with(rsa(258), "alg", "RSA-OAEP"), "RSA-OAEP"),
            (with(rsa(258), "alg", "ES256"), "ES256"),
            (with(rsa(258), "e", "AQ+B=="), "base64"),
        ] {
            let key = with(key, "kid", "k1");
            let set =
                parse(&json!({"keys": [key, with(rsa(258), "alg", "PS256")]}).to_string()).unwrap();
            let line = &set.unusable[0].line;
            assert!(
                set.keys.len() == 1 && line.contains(r#""k1""#) && line.contains(cause),
                "{line}"
            );
            assert!(parse(&json!({"keys": [key]}).to_string()).err().unwrap().contains(line));
        }
    }
}
