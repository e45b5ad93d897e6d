//! Verifies the JSON Web Tokens (JWTs) with which a host platform logs its users in.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Header, Validation};
use picas_protocol::{ErrorCode, Failure, Name};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::jwks::{self, KeySet};
use crate::name_claim::public_name;
use crate::{Error, KeySource};

/// How long the platform's keys are cached. A key that the platform has withdrawn is accepted for
/// up to this long, or longer if the key set cannot be fetched.
const KEYS_FRESH_FOR: Duration = Duration::from_secs(300);

/// A token signed with an unknown key causes the key set to be reloaded, but no more often than
/// this.
const RELOAD_AFTER: Duration = Duration::from_secs(5);

/// The allowed difference between the platform's clock and ours, in seconds.
const LEEWAY: u64 = 60;

/// The longest `sub` claim that OpenID Connect allows.
const MAX_SUBJECT_BYTES: usize = 255;

/// A verifier for the tokens of a host platform, which is a site that embeds Picas and has its own
/// users. Clones share one cache of the platform's public keys.
#[derive(Clone)]
pub struct Platform {
    issuer: String,
    audience: String,
    source: KeySource,
    name_claim: Option<String>,
    keys: Arc<Mutex<Keys>>,
}

/// The cached key set, and the outcome of the last attempt to load it.
#[derive(Default)]
struct Keys {
    /// The last key set that was loaded successfully.
    set: Arc<KeySet>,
    tried: Option<Instant>,
    /// Why the last attempt to load the keys failed, if it did.
    last_error: Option<String>,
}

/// A user of the host platform. The issuer and subject identify them, and `name` is the name
/// proposed for their account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub name: Option<Name>,
}

impl Platform {
    /// Creates a verifier. A key file is read now, so that a mistake in it stops the server from
    /// starting. A URL is not fetched yet, since it may be only temporarily down. If `name_claim` is
    /// given, it is the only claim from which a player's name is taken.
    pub fn new(
        issuer: String,
        audience: String,
        source: KeySource,
        name_claim: Option<String>,
    ) -> Result<Self, String> {
        if let KeySource::File(path) = &source {
            jwks::read_file(path)?;
        }
        Ok(Self { issuer, audience, source, name_claim, keys: Arc::default() })
    }

    /// Loads the keys ahead of the first login, so that any problem with them is logged at once.
    pub async fn load_keys(&self) {
        self.reload(&mut *self.keys.lock().await).await;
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
        // Verify on a blocking thread. An RSA signature takes long enough to delay the players whom
        // this thread serves.
        let checked = tokio::task::spawn_blocking(move || {
            let unusable = keys.unusable.iter().find(|key| key.id == header.kid);
            let mut refused =
                refusal(unusable.map_or("the platform's JWKS has no key for it", |key| &key.line));
            for key in keys.keys.iter().filter(|key| key.fits(&header)) {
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
        let subject = claims.get("sub").and_then(Value::as_str).unwrap_or_default();
        let name = public_name(&claims, self.name_claim.as_deref());
        Ok(self.identity(subject, name).map_err(refusal)?)
    }

    async fn keys_for(&self, header: &Header) -> Result<Arc<KeySet>, Error> {
        let mut keys = self.keys.lock().await;
        let has_key = |keys: &Keys| keys.set.keys.iter().any(|key| key.fits(header));
        let due_after = if has_key(&keys) { KEYS_FRESH_FOR } else { RELOAD_AFTER };
        if keys.tried.is_none_or(|tried| tried.elapsed() >= due_after) {
            self.reload(&mut keys).await;
            keys.tried = Some(Instant::now());
        }
        match &keys.last_error {
            Some(cause) if !has_key(&keys) => Err(Error::Unavailable(cause.clone())),
            _ => Ok(keys.set.clone()),
        }
    }

    async fn reload(&self, keys: &mut Keys) {
        match self.source.load().await {
            Ok(set) => {
                for key in set.unusable.iter().filter(|key| !keys.set.unusable.contains(key)) {
                    tracing::warn!("{}", key.line);
                }
                (keys.set, keys.last_error) = (Arc::new(set), None);
            }
            Err(cause) => {
                tracing::warn!(%cause, "the platform's keys can't be read");
                keys.last_error = Some(cause);
            }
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
