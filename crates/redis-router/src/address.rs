//! Parses the Redis URL that an operator gives.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

const REDIS_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;

/// A parsed Redis URL: which servers to contact, how they are deployed, and how to log in.
///
/// The URL has one of these forms. Each may start with `rediss` for TLS, and may have
/// `user:password@` before the hosts:
///
/// - `redis://host[:port][/db]`
/// - `redis+sentinel://host:port,host:port/name[/db]`
/// - `redis+cluster://host:port,host:port`
///
/// `Display` and `Debug` both hide the password.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub(crate) topology: Topology,
    /// The servers named in the URL. There is always at least one.
    pub(crate) nodes: Vec<Node>,
    pub(crate) tls: bool,
    pub(crate) login: Option<Login>,
    pub db: u32,
}

/// How Redis is deployed, which decides how the client finds the primaries.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Topology {
    Single,
    Sentinel { name: String },
    Cluster,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Login {
    /// Empty for the default user.
    pub user: String,
    pub password: String,
}

/// The host and port of one Redis server or sentinel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub port: u16,
    pub host: Arc<str>,
}

/// Why a Redis URL is invalid. The message quotes no part of the URL, because in a mistyped URL any
/// part could be the password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AddressError(&'static str);

const BAD_SCHEME: AddressError = AddressError(
    "a Redis URL starts with redis://, redis+sentinel:// or redis+cluster:// (rediss for TLS)",
);
const BAD_HOST: AddressError =
    AddressError("write each Redis host as name:port, with an IPv6 address in [brackets]");

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(url: &str) -> Result<Self, AddressError> {
        let (scheme, rest) = url.trim().split_once("://").ok_or(BAD_SCHEME)?;
        let (protocol, kind) = scheme.split_at(scheme.find('+').unwrap_or(scheme.len()));
        let tls = match protocol {
            "redis" => false,
            "rediss" => true,
            _ => return Err(BAD_SCHEME),
        };
        let (login, rest) = match rest.rsplit_once('@') {
            Some((login, rest)) => (Some(login), rest),
            None => (None, rest),
        };
        if url.contains(['?', '#']) {
            return Err(AddressError(
                "a Redis URL takes no options; in a password, write ? as %3F and # as %23",
            ));
        }
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (topology, port, db) = match kind {
            "" => (Topology::Single, REDIS_PORT, path),
            "+cluster" => (Topology::Cluster, REDIS_PORT, path),
            "+sentinel" => match path.split_once('/').unwrap_or((path, "")) {
                ("", _) => {
                    return Err(AddressError("end a Sentinel URL with /name, its primary's name"));
                }
                (name, db) => (Topology::Sentinel { name: decode(name)? }, SENTINEL_PORT, db),
            },
            _ => return Err(BAD_SCHEME),
        };
        let nodes: Vec<_> =
            hosts.split(',').map(|host| node(host, port)).collect::<Result<_, _>>()?;
        let db = match db {
            "" => 0,
            db => db.parse().map_err(|_| AddressError("a Redis database is a number, as in /0"))?,
        };
        if topology == Topology::Single && nodes.len() > 1 {
            return Err(AddressError("several hosts need redis+sentinel:// or redis+cluster://"));
        }
        if topology == Topology::Cluster && db != 0 {
            return Err(AddressError("Redis Cluster has only database 0"));
        }
        Ok(Self { topology, nodes, tls, login: login.map(credentials).transpose()?, db })
    }
}

fn credentials(text: &str) -> Result<Login, AddressError> {
    let (user, password) = text
        .split_once(':')
        .ok_or(AddressError("write Redis credentials as user:password@ or :password@"))?;
    Ok(Login { user: decode(user)?, password: decode(password)? })
}

fn decode(text: &str) -> Result<String, AddressError> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.map_err(|_| AddressError("in a Redis URL, write % as %25"))?.into())
}

fn node(text: &str, default_port: u16) -> Result<Node, AddressError> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse().map_err(|_| BAD_HOST)?),
        _ => (text, default_port),
    };
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
    let (host, valid) = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(host) => (host, host.parse::<Ipv6Addr>().is_ok()),
        None => (host, !host.is_empty() && host.chars().all(in_name)),
    };
    if valid && port != 0 { Ok(Node { host: host.into(), port }) } else { Err(BAD_HOST) }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(out, "[{host}]:{port}")
        } else {
            write!(out, "{host}:{port}")
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.tls { "rediss" } else { "redis" })?;
        out.write_str(match self.topology {
            Topology::Single => "://",
            Topology::Sentinel { .. } => "+sentinel://",
            Topology::Cluster => "+cluster://",
        })?;
        if let Some(login) = &self.login {
            write!(out, "{}:****@", login.user)?;
        }
        out.write_str(&self.nodes.iter().map(Node::to_string).collect::<Vec<_>>().join(","))?;
        if let Topology::Sentinel { name } = &self.topology {
            write!(out, "/{name}")?;
        }
        if self.db != 0 {
            write!(out, "/{}", self.db)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_and_shown_without_its_password() {
        for (url, shown) in [
            ("redis://db", "redis://db:6379"),
            ("redis://10.0.0.1:7/", "redis://10.0.0.1:7"),
            ("rediss://:hunter2@db/3", "rediss://:****@db:6379/3"),
            ("redis://[::1]", "redis://[::1]:6379"),
            ("redis+sentinel://a,[::1]:2/main", "redis+sentinel://a:26379,[::1]:2/main"),
            ("rediss+sentinel://u:hunter2@a:1/main/2", "rediss+sentinel://u:****@a:1/main/2"),
            ("rediss+cluster://u:hunter2@a:1,b", "rediss+cluster://u:****@a:1,b:6379"),
        ] {
            let address: Address = url.parse().unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(format!("{address:?}"), shown);
        }
    }

    #[test]
    fn credentials_may_be_percent_encoded() {
        for url in ["redis://a%20b:p%40%2F%3Ax@db", "redis://a%20b:p@/:x@db"] {
            let login = url.parse::<Address>().unwrap().login.unwrap();
            assert_eq!((&*login.user, &*login.password), ("a b", "p@/:x"));
        }
    }

    #[test]
    fn a_bad_url_is_explained_and_not_quoted() {
        for (url, hint) in [
            ("hunter2", "starts with"),
            ("http://:hunter2@db", "starts with"),
            ("redis+ring://:hunter2@db", "starts with"),
            ("redis://", "name:port"),
            ("redis://user:hunter2", "name:port"),
            ("redis://::1", "brackets"),
            ("redis://db:0", "name:port"),
            ("redis://hunter2@db", "user:password@"),
            ("redis://:hunter2%ff@db", "%25"),
            ("redis://db?password=a@hunter2", "no options"),
            ("redis://db/hunter2", "number"),
            ("redis://a,b", "several hosts"),
            ("redis+sentinel://:hunter2@a,b", "/name"),
            ("redis+cluster://a/1", "database 0"),
        ] {
            let error = url.parse::<Address>().unwrap_err().to_string();
            assert!(error.contains(hint) && !error.contains("hunter2"), "{url}: {error}");
        }
    }
}
