//! The random ids of players, logins, matches, offers and tournaments.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use rand::RngExt;
use rand::distr::Alphanumeric;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// 22 letters and digits hold 131 random bits, so an id can't be guessed.
const LENGTH: usize = 22;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; LENGTH]);

        impl $name {
            pub fn random(rng: &mut impl rand::CryptoRng) -> Self {
                Self(std::array::from_fn(|_| rng.sample(Alphanumeric)))
            }

            pub fn as_str(&self) -> &str {
                std::str::from_utf8(&self.0).expect("an id is ASCII")
            }
        }

        impl FromStr for $name {
            type Err = &'static str;
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match <[u8; LENGTH]>::try_from(text.as_bytes()) {
                    Ok(bytes) if bytes.iter().all(u8::is_ascii_alphanumeric) => Ok(Self(bytes)),
                    _ => Err("an id is 22 letters and digits"),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "description": "Opaque, and safe in a URL." })
            }
        }
    };
}

id!(
    /// Identifies a guest, an account or a bot.
    PlayerId
);
id!(
    /// Identifies a match. Anyone who knows the id may watch it.
    MatchId
);
id!(
    /// Identifies an offer. Anyone who knows the id may accept it.
    OfferId
);
id!(
    /// Identifies a tournament. Anyone who knows the id may see it and join it.
    TournamentId
);

/// Tells one of a player's logins from their others. A token keeps it when it is renewed. Tokens of
/// the first release have none, and so all share the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoginId(u64);

impl LoginId {
    pub fn random(rng: &mut impl rand::Rng) -> Self {
        Self(rng.random_range(1..=u64::MAX))
    }
}
