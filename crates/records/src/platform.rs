//! Who a host platform says that someone is.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Header, Validation};
use picas_protocol::{ErrorCode, Failure, Name};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::jwks::{self, Key};
use crate::{Error, KeySource};

/// How long a key that the platform has withdrawn may still be believed, while its set can be fetched.
const KEYS_FRESH_FOR: Duration = Duration::from_secs(300);

/// A token with an unknown key has the set read again, but no more often than this.
const RELOAD_AFTER: Duration = Duration::from_secs(5);

/// For the difference between the platform's clock and ours, in seconds.
const LEEWAY: u64 = 60;

/// OpenID Connect's limit.
const MAX_SUBJECT_BYTES: usize = 255;

/// The first of these that makes a valid name is a new player's.
const NAME_CLAIMS: [&str; 3] = ["nickname", "preferred_username", "name"];

#[derive(Clone)]
pub struct Platform {
    issuer: String,
    audience: String,
    source: KeySource,
    keys: Arc<Mutex<Keys>>,
}

#[derive(Default)]
struct Keys {
    /// The last set that could be read.
    set: Arc<Vec<Key>>,
    tried: Option<Instant>,
    /// Why the last try failed.
    trouble: Option<String>,
}

/// One of a platform's users.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub name: Option<Name>,
}

impl Platform {
    /// A file is read at once, so that a mistake in it stops the start. A URL may be down for now.
    pub fn new(issuer: String, audience: String, source: KeySource) -> Result<Self, String> {
        if let KeySource::File(path) = &source {
            jwks::read_file(path)?;
        }
        Ok(Self { issuer, audience, source, keys: Arc::default() })
    }

    pub fn identity(&self, subject: &str, name: Option<Name>) -> Result<Identity, &'static str> {
        if !(1..=MAX_SUBJECT_BYTES).contains(&subject.len()) || subject.contains(char::is_control) {
            return Err("a subject has from 1 to 255 bytes, and no control character");
        }
        Ok(Identity { issuer: self.issuer.clone(), subject: subject.into(), name })
    }

    pub async fn verify(&self, jwt: &str) -> Result<Identity, Error> {
        let header =
            jsonwebtoken::decode_header(jwt).map_err(|_| refusal("it is not a signed JWT"))?;
        let keys = self.keys_for(&header).await?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY);
        let jwt = jwt.to_owned();
        // An RSA signature takes long enough to be felt by the players on this thread.
        let checked = tokio::task::spawn_blocking(move || {
            let mut refused = refusal("the platform's JWKS has no key for it");
            for key in keys.iter().filter(|key| key.fits(&header)) {
                match jsonwebtoken::decode::<Map<String, Value>>(&jwt, &key.decoding, &validation) {
                    Ok(token) => return Ok(token.claims),
                    Err(error) if *error.kind() == ErrorKind::InvalidSignature => {
                        refused = explain(error.kind())
                    }
                    Err(error) => return Err(explain(error.kind())),
                }
            }
            Err(refused)
        });
        let claims = checked.await.map_err(|cause| Error::Unavailable(cause.to_string()))??;
        let text = |claim: &str| claims.get(claim).and_then(Value::as_str);
        let name = NAME_CLAIMS.into_iter().find_map(|claim| Name::parse(text(claim)?).ok());
        Ok(self.identity(text("sub").unwrap_or_default(), name).map_err(refusal)?)
    }

    async fn keys_for(&self, header: &Header) -> Result<Arc<Vec<Key>>, Error> {
        let mut keys = self.keys.lock().await;
        let has_key = |keys: &Keys| keys.set.iter().any(|key| key.fits(header));
        let due_after = if has_key(&keys) { KEYS_FRESH_FOR } else { RELOAD_AFTER };
        if keys.tried.is_none_or(|tried| tried.elapsed() >= due_after) {
            let loaded = self.source.load().await;
            keys.tried = Some(Instant::now());
            match loaded {
                Ok(set) => (keys.set, keys.trouble) = (Arc::new(set), None),
                Err(cause) => {
                    tracing::warn!(%cause, "the platform's keys can't be read");
                    keys.trouble = Some(cause);
                }
            }
        }
        match &keys.trouble {
            Some(cause) if !has_key(&keys) => Err(Error::Unavailable(cause.clone())),
            _ => Ok(keys.set.clone()),
        }
    }
}

fn refusal(cause: impl fmt::Display) -> Failure {
    Failure::new(ErrorCode::Unauthorized, format!("the platform's token is refused: {cause}"))
}

fn explain(kind: &ErrorKind) -> Failure {
    match kind {
        ErrorKind::InvalidSignature => refusal("its signature is wrong"),
        ErrorKind::ExpiredSignature => refusal("it has expired"),
        ErrorKind::ImmatureSignature => refusal("it is not valid yet"),
        ErrorKind::InvalidIssuer => refusal("it is from another issuer"),
        ErrorKind::InvalidAudience => refusal("it is for another audience"),
        ErrorKind::MissingRequiredClaim(claim) => refusal(format!("it has no valid `{claim}`")),
        _ => refusal("it is malformed"),
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Platform({})", self.issuer)
    }
}
