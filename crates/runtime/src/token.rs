//! Bearer tokens: `1.CLAIMS.MAC`, both in URL-safe base64. They are signed, so no store is asked.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use picas_protocol::{ErrorCode, Failure, Player};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

const MIN_KEY_BYTES: usize = 32;

/// A guest's token is their only proof of who they are, and each visit renews it.
pub const LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// Keys for tokens. The first signs and all verify, so that one can be rotated in.
#[derive(Clone)]
pub struct Tokens {
    keys: Vec<Hmac<Sha256>>,
}

#[derive(Debug, thiserror::Error)]
#[error("key {0} is shorter than {MIN_KEY_BYTES} bytes; make one with `openssl rand -hex 32`")]
pub struct ShortKey(usize);

/// Who a token was issued to. The store may know of a later revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenSubject {
    #[serde(flatten)]
    pub player: Player,
    /// A change of password begins a new one, and so revokes the tokens of those before.
    #[serde(default)]
    pub epoch: u64,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    holder: TokenSubject,
    /// Seconds since 1970.
    exp: u64,
}

impl Tokens {
    /// Reads the key in this file, which is made if it isn't there.
    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            // Written whole and then renamed, so that a crash leaves no half key.
            let draft = path.with_extension("new");
            let mut file = fs::File::options()
                .write(true)
                .create(true)
                .truncate(true)
                .mode(0o600)
                .open(&draft)?;
            writeln!(file, "{}", BASE64.encode(rand::random::<[u8; MIN_KEY_BYTES]>()))?;
            file.sync_all()?;
            fs::rename(draft, path)?;
        }
        fs::read_to_string(path)?.parse().map_err(io::Error::other)
    }

    pub fn issue(&self, holder: &TokenSubject) -> String {
        self.issue_until(holder, seconds_now() + LIFETIME.as_secs())
    }

    /// Whether the text is one of these keys. How long this takes says nothing of them.
    pub fn has_key(&self, text: &str) -> bool {
        let Ok(given) = Hmac::<Sha256>::new_from_slice(text.as_bytes()) else { return false };
        let mac = given.finalize().into_bytes();
        self.keys.iter().any(|key| key.clone().verify_slice(&mac).is_ok())
    }

    pub fn verify(&self, token: &str) -> Result<TokenSubject, Failure> {
        let claims = || {
            let (signed, mac) = token.rsplit_once('.')?;
            let mac = BASE64.decode(mac).ok()?;
            self.keys
                .iter()
                .find(|&key| key.clone().chain_update(signed).verify_slice(&mac).is_ok())?;
            serde_json::from_slice::<Claims>(&BASE64.decode(signed.strip_prefix("1.")?).ok()?).ok()
        };
        match claims() {
            Some(claims) if claims.exp > seconds_now() => Ok(claims.holder),
            Some(_) => Err(Failure::new(ErrorCode::Unauthorized, "this token has expired")),
            None => {
                Err(Failure::new(ErrorCode::Unauthorized, "this token is not one of this server's"))
            }
        }
    }

    fn issue_until(&self, holder: &TokenSubject, exp: u64) -> String {
        let claims = serde_json::to_vec(&Claims { holder: holder.clone(), exp })
            .expect("claims are plain data");
        let signed = format!("1.{}", BASE64.encode(claims));
        let mac = self.keys[0].clone().chain_update(&signed).finalize().into_bytes();
        format!("{signed}.{}", BASE64.encode(mac))
    }
}

impl FromStr for Tokens {
    type Err = ShortKey;

    /// Keys, separated by commas.
    fn from_str(text: &str) -> Result<Self, ShortKey> {
        let key = |(index, key): (usize, &str)| {
            let long = Some(key.trim()).filter(|key| key.len() >= MIN_KEY_BYTES);
            long.and_then(|key| Hmac::new_from_slice(key.as_bytes()).ok())
                .ok_or(ShortKey(index + 1))
        };
        Ok(Self { keys: text.split(',').enumerate().map(key).collect::<Result<_, _>>()? })
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Tokens({} keys)", self.keys.len())
    }
}

fn seconds_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use picas_protocol::{Name, PlayerId};

    use super::*;

    const OLD: &str = "an old key of thirty-two bytes..";
    const NEW: &str = "a new key of more than thirty-two bytes";

    fn ana() -> TokenSubject {
        let player = Player::guest(PlayerId::random(&mut rand::rng()), Name::parse("Ana").unwrap());
        TokenSubject { player, epoch: 7 }
    }

    fn keys(text: &str) -> Tokens {
        text.parse().unwrap()
    }

    #[test]
    fn the_first_key_signs_and_all_verify() {
        let ana = ana();
        let both = keys(&format!("{NEW},{OLD}"));
        assert_eq!(both.verify(&keys(OLD).issue(&ana)), Ok(ana.clone()));
        assert_eq!(keys(NEW).verify(&both.issue(&ana)), Ok(ana.clone()));
        assert!(keys(OLD).verify(&both.issue(&ana)).is_err());
    }

    #[test]
    fn a_changed_or_expired_token_is_refused() {
        let tokens = keys(NEW);
        let token = tokens.issue(&ana());
        for at in 0..token.len() {
            let mut changed = token.clone();
            changed.replace_range(at..=at, if &token[at..=at] == "A" { "B" } else { "A" });
            assert!(tokens.verify(&changed).is_err(), "byte {at}");
        }
        let expired = tokens.verify(&tokens.issue_until(&ana(), seconds_now() - 1));
        assert_eq!(expired.unwrap_err().message, "this token has expired");
    }

    #[test]
    fn a_short_key_is_named_by_its_place() {
        let error = format!("{NEW},short").parse::<Tokens>().unwrap_err();
        assert!(error.to_string().starts_with("key 2 is shorter"));
    }
}
