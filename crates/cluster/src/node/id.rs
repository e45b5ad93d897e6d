use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Which of the three services a node runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Lobby,
    Match,
    Presence,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Lobby, Self::Match, Self::Presence];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lobby => "lobby",
            Self::Match => "match",
            Self::Presence => "presence",
        }
    }
}

/// Identifies a node, such as `match-3fa9c1d2e4b5a697`. A service picks a new random id each time
/// it starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    role: Role,
    number: u64,
}

impl NodeId {
    pub fn new(role: Role, number: u64) -> Self {
        Self { role, number }
    }

    pub fn role(self) -> Role {
        self.role
    }

    pub(crate) fn number(self) -> u64 {
        self.number
    }
}

impl FromStr for NodeId {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (name, number) = text.split_once('-')?;
            let role = Role::ALL.into_iter().find(|role| role.name() == name)?;
            Some(Self { role, number: u64::from_str_radix(number, 16).ok()? })
        };
        parse().ok_or("not a node's id")
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{:016x}", self.role.name(), self.number)
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for NodeId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for NodeId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
