//! Sends one entry of the feed to the host platform, in the form of <https://www.standardwebhooks.com>.

use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use picas_protocol::record::FeedResult;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde_json::json;
use sha2::Sha256;
use tokio::sync::OnceCell;

use crate::database::now;
use crate::http_client::{self, with_causes};
use crate::member::wire_name;

/// The standard recommends from 15 to 30 seconds.
const TIMEOUT: Duration = Duration::from_secs(15);

/// The standard's shortest secret.
const MIN_SECRET_BYTES: usize = 24;

/// The secrets that sign webhooks. Each of them signs, so that a receiver can change from one to the next.
#[derive(Clone)]
pub struct WebhookKeys(Vec<Hmac<Sha256>>);

/// Where results are sent. `Debug` leaves out the URL, which may hold a password.
#[derive(Clone)]
pub struct Webhook {
    url: Url,
    keys: WebhookKeys,
    client: OnceCell<Client>,
}

impl FromStr for WebhookKeys {
    type Err = &'static str;

    /// Reads secrets with commas or white space between them.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = |secret: &str| {
            let bytes = BASE64.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).ok()?;
            Hmac::new_from_slice(&bytes).ok().filter(|_| bytes.len() >= MIN_SECRET_BYTES)
        };
        let secrets = text.split(',').flat_map(str::split_whitespace);
        let keys = secrets.map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty());
        keys.map(Self).ok_or("write 24 bytes or more in base64; make one with `echo whsec_$(openssl rand -base64 32)`")
    }
}

impl WebhookKeys {
    /// The value of the `webhook-signature` header.
    fn sign(&self, id: &str, seconds: i64, body: &str) -> String {
        let signed = format!("{id}.{seconds}.{body}");
        let sign = |key: &Hmac<Sha256>| {
            format!(
                "v1,{}",
                BASE64.encode(key.clone().chain_update(&signed).finalize().into_bytes())
            )
        };
        self.0.iter().map(sign).collect::<Vec<_>>().join(" ")
    }
}

impl Webhook {
    pub fn new(url: &str, keys: WebhookKeys) -> Result<Self, &'static str> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self { url: url.ok_or("write an https:// URL")?, keys, client: OnceCell::new() })
    }

    /// Succeeds if the receiver answers with a 2xx status. `cursor` is the entry's place in the feed.
    pub async fn send(&self, cursor: i64, entry: &FeedResult) -> Result<(), String> {
        self.post(cursor, entry).await.map_err(|cause| with_causes(&*cause))
    }

    async fn post(
        &self,
        cursor: i64,
        entry: &FeedResult,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let (event, at_ms) = match &entry.correction {
            Some(correction) => (wire_name(correction.kind), correction.at_ms),
            None => ("ended".into(), entry.record.ended_at_ms),
        };
        let timestamp =
            humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(at_ms));
        let body = json!({"type": format!("match.{event}"), "timestamp": timestamp.to_string(), "cursor": cursor.to_string(), "data": entry});
        // The id stays the same even if a restored database numbers the entry anew.
        let (id, body, seconds) =
            (format!("{event}_{}", entry.record.id), body.to_string(), now() / 1000);

        let new_client = async || {
            let builder = http_client::builder(self.url.as_str()).await?;
            Ok::<_, Box<dyn Error + Send + Sync>>(
                builder.timeout(TIMEOUT).redirect(Policy::none()).build()?,
            )
        };
        let request = (self.client.get_or_try_init(new_client).await?.post(self.url.clone()))
            .header("content-type", "application/json")
            .header("webhook-signature", self.keys.sign(&id, seconds, &body))
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .body(body);
        match request.send().await.map_err(reqwest::Error::without_url)?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {status}").into()),
        }
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Webhook({})", self.url.host_str().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standards_published_example_holds_however_the_secret_is_written() {
        let sign = |secrets: &str| {
            secrets.parse::<WebhookKeys>().map(|keys| {
                keys.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#)
            })
        };
        let (secret, signature) =
            ("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
        assert_eq!(sign(&format!("whsec_{secret}")).unwrap(), signature);
        assert_eq!(
            sign(&format!("{secret},\r\n\r\nwhsec_{secret}\n")).unwrap(),
            format!("{signature} {signature}")
        );
        assert!(["", "whsec_c2hvcnQ=", "not base64!"].into_iter().all(|bad| sign(bad).is_err()));
    }
}
