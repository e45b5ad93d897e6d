//! The flags that say where Redis is, for services and tools alike.

use std::path::PathBuf;

use clap::Args;
use picas_store::redis::{self, TlsFiles};

use crate::environment;

#[derive(Args)]
pub struct RedisFlags {
    /// redis://h:p, redis+sentinel://h:p,h:p/name or redis+cluster://h:p,h:p; each also as rediss… for
    /// TLS, and with user:password@. Without it, serve uses its embedded store
    // This is parsed later and not by clap, whose error would quote the URL with its password.
    #[arg(long, env = "PICAS_REDIS", value_name = "URL", hide_env_values = true)]
    redis: Option<String>,
    /// How many replicas must hold a write before it is acknowledged. A failover can lose moves
    /// unless this is all of a primary's replicas. Play waits while fewer are up
    #[arg(long, env = "PICAS_REDIS_REPLICAS", value_name = "N", default_value_t = 0)]
    redis_replicas: u32,
    /// A PEM file with the CA of Redis's certificate, in place of the system's
    #[arg(long, env = "PICAS_REDIS_CA", value_name = "FILE")]
    redis_ca: Option<PathBuf>,
    /// A PEM file with a client certificate for Redis
    #[arg(long, env = "PICAS_REDIS_CERT", value_name = "FILE")]
    redis_cert: Option<PathBuf>,
    /// A PEM file with the private key of that certificate
    #[arg(long, env = "PICAS_REDIS_KEY", value_name = "FILE")]
    redis_key: Option<PathBuf>,
    /// What every Redis key and channel begins with, so that clusters can share a Redis
    #[arg(long, env = "PICAS_KEY_PREFIX", value_name = "TEXT", default_value = "picas")]
    key_prefix: String,
}

impl RedisFlags {
    pub fn settings(&self) -> Result<Option<redis::Settings>, String> {
        let Some(url) = self.redis.as_deref().filter(|url| !url.is_empty()) else {
            if self.redis_replicas > 0 {
                return Err(
                    "'--redis-replicas' needs '--redis': the embedded store has none".into()
                );
            }
            if self.redis_cert.is_some() || self.redis_key.is_some() {
                return Err("a client certificate needs '--redis'".into());
            }
            return Ok(None);
        };
        if self.redis_cert.is_some() != self.redis_key.is_some() {
            return Err("a client certificate needs both '--redis-cert' and '--redis-key'".into());
        }
        Ok(Some(redis::Settings {
            address: url
                .parse()
                .map_err(|cause| format!("invalid value for '--redis': {cause}"))?,
            prefix: self.key_prefix.clone(),
            replicas: self.redis_replicas,
            address_file: environment::source_file("PICAS_REDIS", url),
            tls: TlsFiles {
                ca: self.redis_ca.clone(),
                identity: self.redis_cert.clone().zip(self.redis_key.clone()),
            },
        }))
    }
}
