//! Issues and verifies players' bearer tokens. A token has the form `1.CLAIMS.MAC`, where the last
//! two parts are URL-safe base64. Tokens are signed, so verifying one needs no store lookup.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use picas_protocol::{ErrorCode, Failure, LoginId, Player};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::key_list::{KeyList, MIN_KEY_BYTES};

/// How long a token is valid. It is long because a guest has no other way to prove who they are.
/// Each visit issues a new token.
pub const LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// The secret keys that sign and verify tokens. The first key signs, and a token signed by any of
/// them is accepted, which allows keys to be rotated.
#[derive(Clone)]
pub struct Tokens {
    keys: Vec<Hmac<Sha256>>,
}

/// The error for a key that is too short. It holds the key's position in the list, counted from 1.
#[derive(Debug, thiserror::Error)]
#[error("key {0} is shorter than {MIN_KEY_BYTES} bytes; make one with `openssl rand -hex 32`")]
pub struct ShortKey(usize);

/// The player to whom a token was issued, as they were at that time. They may have been renamed or
/// banned since, which only the store can tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenSubject {
    #[serde(flatten)]
    pub player: Player,
    /// The player's token generation. Changing the password starts a later one, which revokes all
    /// tokens of earlier generations.
    #[serde(default)]
    pub epoch: u64,
    /// Logging out revokes the tokens that have this id.
    #[serde(default)]
    pub login: LoginId,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    subject: TokenSubject,
    /// When the token expires, in seconds since 1970.
    exp: u64,
}

impl Tokens {
    /// Reads the key from a file, first creating the file with a random key if it does not exist.
    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            // Write to a temporary file and then rename it, so that a crash cannot leave a partial
            // key.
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

    pub fn issue(&self, subject: &TokenSubject) -> String {
        self.issue_until(subject, seconds_now() + LIFETIME.as_secs())
    }

    /// Whether `text` is one of these keys. The comparison takes constant time, so its duration
    /// reveals nothing about the keys.
    pub fn has_key(&self, text: &str) -> bool {
        let Ok(given) = Hmac::<Sha256>::new_from_slice(text.as_bytes()) else { return false };
        let mac = given.finalize().into_bytes();
        self.keys.iter().any(|key| key.clone().verify_slice(&mac).is_ok())
    }

    /// Returns the MAC of a text, in URL-safe base64. A token's text starts with `1.`, so any other
    /// use must start its text with a word of its own.
    pub fn sign(&self, text: &str) -> String {
        BASE64.encode(self.keys[0].clone().chain_update(text).finalize().into_bytes())
    }

    /// What [`Self::sign`] gives for this text with each of the keys, the current one first.
    pub fn sign_with_each_key(&self, text: &str) -> Vec<String> {
        let sign = |key: &Hmac<Sha256>| {
            BASE64.encode(key.clone().chain_update(text).finalize().into_bytes())
        };
        self.keys.iter().map(sign).collect()
    }

    /// Whether `mac` is what [`Self::sign`] gives for this text with any of the keys.
    pub fn is_signed(&self, text: &str, mac: &str) -> bool {
        BASE64.decode(mac).is_ok_and(|mac| {
            self.keys.iter().any(|key| key.clone().chain_update(text).verify_slice(&mac).is_ok())
        })
    }

    pub fn verify(&self, token: &str) -> Result<TokenSubject, Failure> {
        let claims = || {
            let (signed, _) =
                token.rsplit_once('.').filter(|(signed, mac)| self.is_signed(signed, mac))?;
            serde_json::from_slice::<Claims>(&BASE64.decode(signed.strip_prefix("1.")?).ok()?).ok()
        };
        match claims() {
            Some(claims) if claims.exp > seconds_now() => Ok(claims.subject),
            Some(_) => Err(Failure::new(ErrorCode::Unauthorized, "this token has expired")),
            None => {
                Err(Failure::new(ErrorCode::Unauthorized, "this token is not one of this server's"))
            }
        }
    }

    fn issue_until(&self, subject: &TokenSubject, exp: u64) -> String {
        let claims = serde_json::to_vec(&Claims { subject: subject.clone(), exp })
            .expect("claims are plain data");
        let signed = format!("1.{}", BASE64.encode(claims));
        format!("{signed}.{}", self.sign(&signed))
    }
}

impl FromStr for Tokens {
    type Err = ShortKey;

    /// Parses a [`KeyList`].
    fn from_str(text: &str) -> Result<Self, ShortKey> {
        let KeyList { keys, earlier } = KeyList::parse(text);
        let key = |(index, key): (usize, &String)| {
            let long = Some(key).filter(|key| key.len() >= MIN_KEY_BYTES);
            long.and_then(|key| Hmac::new_from_slice(key.as_bytes()).ok())
                .ok_or(ShortKey(index + 1))
        };
        let keys: Vec<_> =
            keys.iter().chain(&earlier).enumerate().map(key).collect::<Result<_, _>>()?;
        if keys.is_empty() { Err(ShortKey(1)) } else { Ok(Self { keys }) }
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
        TokenSubject { player, epoch: 7, login: LoginId::random(&mut rand::rng()) }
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

    /// Reads the text as the first release did: only commas separate keys.
    fn first_release(text: &str) -> Tokens {
        let keys = text.split(',').map(|key| Hmac::new_from_slice(key.trim().as_bytes()).unwrap());
        Tokens { keys: keys.collect() }
    }

    #[test]
    fn each_line_is_a_key_and_what_the_first_release_signed_still_verifies() {
        let comment = "# This comment is as long as a key would be.";
        for text in [
            format!("{NEW}\n{OLD}\n"),
            format!("{NEW}\r\n\r\n  {OLD}\r\n"),
            format!("{NEW},\n{OLD},\n"),
            format!("{comment}\n{NEW}\n{OLD}"),
        ] {
            let both = keys(&text);
            assert!(keys(NEW).verify(&both.issue(&ana())).is_ok(), "{text:?}");
            assert!(both.verify(&keys(OLD).issue(&ana())).is_ok(), "{text:?}");
            assert!(both.verify(&first_release(&text).issue(&ana())).is_ok(), "{text:?}");
            assert!(
                !KeyList::parse(&text).has_wrapped_key()
                    && !both.has_key(comment)
                    && !both.has_key("")
            );
        }
    }

    #[test]
    fn no_piece_of_a_comment_is_ever_a_key() {
        let (start, end) =
            ("# Token keys for the production cluster", "remove the last after the next rotation");
        for text in [
            format!("{start}, newest first\n{NEW}\n{OLD}"),
            format!("{NEW}\n# Retired in May, {end}, or sooner\n{OLD}"),
            format!("# Newest first, then old\n{NEW},{OLD}\n# Note, {end}"),
        ] {
            let all = keys(&text);
            assert!(keys(NEW).verify(&all.issue(&ana())).is_ok(), "{text:?}");
            assert!(all.has_key(OLD) && !all.has_key(start) && !all.has_key(end), "{text:?}");
        }
        assert!(keys(start).has_key(start));
        assert!(format!("{start}\n{start}").parse::<Tokens>().is_err());
    }

    #[test]
    fn a_key_that_is_wrapped_over_lines_stays_one_key() {
        let header = "-----BEGIN OPENSSH PRIVATE KEY-----";
        for text in [format!("{NEW}\nthe rest=="), format!("{header}\n{NEW}\n{header}")] {
            let wrapped = keys(&text);
            assert!(first_release(&text).verify(&wrapped.issue(&ana())).is_ok());
            assert!(KeyList::parse(&text).has_wrapped_key() && !wrapped.has_key(header));
        }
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
