//! Gets a token for each kind of player.

use std::path::Path;
use std::time::{Duration, SystemTime};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use picas_client::{Api, Error};
use picas_protocol::ErrorCode;
use picas_protocol::http::Credentials;
use rand::distr::{Alphanumeric, SampleString};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;

use crate::figures::step::Step;
use crate::scenario::settings::Scenario;
use crate::scenario::weights::Identity;

/// Every generator's players have names that begin so, which is how they know each other.
pub const NAME_PREFIX: &str = "Load ";

const KEY_ID: &str = "picas-load";
const JWT_LIFETIME: Duration = Duration::from_secs(600);

/// Signs tokens as a host platform does.
pub struct Signer {
    key: EncodingKey,
    public: Jwk,
}

impl Signer {
    pub fn read(path: &Path) -> Result<Self, String> {
        let unusable = |cause: &dyn std::fmt::Display| {
            format!(
                "--jwt-key {}: {cause}; make a key with `openssl genpkey -algorithm ed25519`",
                path.display()
            )
        };
        let der = PrivatePkcs8KeyDer::from_pem_file(path).map_err(|cause| unusable(&cause))?;
        let key = EncodingKey::from_ed_der(der.secret_pkcs8_der());
        let mut public =
            Jwk::from_encoding_key(&key, Algorithm::EdDSA).map_err(|cause| unusable(&cause))?;
        public.common.key_id = Some(KEY_ID.into());
        let signer = Self { key, public };
        signer.sign(&json!({})).map_err(|cause| unusable(&cause))?;
        Ok(signer)
    }

    pub fn jwks(&self) -> String {
        json!({"keys": [self.public]}).to_string()
    }

    fn sign(&self, claims: &serde_json::Value) -> jsonwebtoken::errors::Result<String> {
        let header = Header { kid: Some(KEY_ID.into()), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(&header, claims, &self.key)
    }
}

/// What a run needs in order to log its players in.
pub struct Logins {
    /// The part of an account's name that keeps it apart from those of other generators.
    tag: String,
    password: String,
    /// Whether an earlier run may have made the accounts.
    is_reused: bool,
    seed: u64,
    signer: Option<Signer>,
    issuer: Option<String>,
    audience: Option<String>,
}

impl Logins {
    pub fn new(scenario: &Scenario) -> Result<Self, String> {
        let random = |length| Alphanumeric.sample_string(&mut rand::rng(), length);
        Ok(Self {
            tag: scenario
                .password
                .as_ref()
                .map_or_else(|| random(8), |_| format!("{:x}", scenario.seed)),
            password: scenario.password.clone().unwrap_or_else(|| random(24)),
            is_reused: scenario.password.is_some(),
            seed: scenario.seed,
            signer: scenario.jwt_key.as_deref().map(Signer::read).transpose()?,
            issuer: scenario.jwt_issuer.clone(),
            audience: scenario.jwt_audience.clone(),
        })
    }

    /// Logs in the player of this kind and number, and returns the step that it took. It is safe to
    /// repeat after a failure.
    pub async fn log_in(
        &self,
        api: &Api,
        identity: Identity,
        number: u32,
    ) -> Result<(Credentials, Step), Error> {
        match identity {
            Identity::Guest => {
                Ok((api.guest(Some(&format!("{NAME_PREFIX}{number}"))).await?, Step::Guest))
            }
            Identity::Account => {
                self.with_password(api, &format!("{NAME_PREFIX}{}-{number}", self.tag)).await
            }
            Identity::Platform => {
                Ok((api.log_in_by_platform(&self.jwt(number)).await?, Step::PlatformLogin))
            }
        }
    }

    async fn with_password(&self, api: &Api, name: &str) -> Result<(Credentials, Step), Error> {
        let log_in = async || Ok((api.log_in(name, &self.password).await?, Step::Login));
        let register = async || Ok((api.register(name, &self.password).await?, Step::Register));
        let is = |answer: &Result<_, Error>, code| {
            answer.as_ref().is_err_and(|error| error.code() == Some(code))
        };
        if self.is_reused {
            let answer = log_in().await;
            if is(&answer, ErrorCode::Unauthorized) { register().await } else { answer }
        } else {
            let answer = register().await;
            if is(&answer, ErrorCode::NameTaken) { log_in().await } else { answer }
        }
    }

    fn jwt(&self, number: u32) -> String {
        let expires = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + JWT_LIFETIME;
        let claims = json!({
            "iss": self.issuer,
            "aud": self.audience,
            "exp": expires.as_secs(),
            "sub": format!("picas-load-{}-{number}", self.seed),
            "name": format!("{NAME_PREFIX}user {number}"),
        });
        let signed = self.signer.as_ref().and_then(|signer| signer.sign(&claims).ok());
        signed.expect("a scenario with a platform's users has a key, which has been tried")
    }
}
