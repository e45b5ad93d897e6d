//! Hashes and verifies passwords with Argon2id, on blocking threads and with limited concurrency.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use argon2::password_hash::phc::PasswordHash;
use argon2::{Algorithm, Argon2, Params, PasswordHasher, PasswordVerifier, Version};
use picas_protocol::{ErrorCode, Failure};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

const CHARACTERS: RangeInclusive<usize> = 8..=256;

/// The Argon2 costs: 19 MiB and two passes. Each stored hash records its own costs, so these can be
/// raised without invalidating it.
const MEMORY_KIB: u32 = 19 * 1024;
const PASSES: u32 = 2;

/// How many hashes run concurrently. This bounds the cores and memory that a flood of logins can
/// use.
const MAX_CONCURRENT: usize = 2;

/// How long a caller waits for a free hashing slot before being refused with `server_full`.
const PERMIT_TIMEOUT: Duration = Duration::from_secs(10);

/// Runs password hashes, at most `MAX_CONCURRENT` at a time.
pub struct Hasher(Arc<Semaphore>);

impl Default for Hasher {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_CONCURRENT)))
    }
}

impl Hasher {
    pub async fn hash(&self, password: &str) -> Result<String, Error> {
        if !CHARACTERS.contains(&password.chars().count()) {
            let (least, most) = CHARACTERS.into_inner();
            let message = format!("a password has from {least} to {most} characters");
            return Err(Error::refused(ErrorCode::InvalidPassword, message));
        }
        let hash = self.run(password, |argon, password| argon.hash_password(password)).await?;
        hash.map(|hash| hash.to_string())
            .map_err(|cause| Error::Unavailable(format!("can't hash a password: {cause}")))
    }

    /// Checks a password against a hash. If there is no hash, it does the same amount of work and
    /// returns false, so that timing does not reveal whether an account exists.
    pub async fn verify(&self, password: &str, hash: Option<&str>) -> Result<bool, Error> {
        let hash = hash.and_then(|hash| PasswordHash::new(hash).ok());
        self.run(password, move |argon, password| match hash {
            Some(hash) => argon.verify_password(password, &hash).is_ok(),
            None => {
                let _ = std::hint::black_box(argon.hash_password(password));
                false
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        password: &str,
        work: impl FnOnce(Argon2, &[u8]) -> T + Send + 'static,
    ) -> Result<T, Error> {
        // Normalise, because keyboards differ in how they encode accented letters.
        let password: String = password.nfkc().collect();
        let Ok(Ok(permit)) = timeout(PERMIT_TIMEOUT, self.0.clone().acquire_owned()).await else {
            return Err(Failure::server_full().into());
        };
        let costs = Params::new(MEMORY_KIB, PASSES, 1, None).expect("the costs are in range");
        let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, costs);
        // Move the permit into the task, because hashing continues even if the caller is cancelled.
        let done =
            tokio::task::spawn_blocking(move || (work(argon, password.as_bytes()), permit).0);
        done.await.map_err(|cause| Error::Unavailable(cause.to_string()))
    }
}
