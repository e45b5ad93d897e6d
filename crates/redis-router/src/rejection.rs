//! Interprets the error replies of Redis: whether to retry the command, and what to tell the
//! operator.

use redis::ServerError;

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::Node;
use crate::slots::announced;

/// The kind of an error reply, which decides how the router handles the command. With every kind
/// except `Other`, the command is known not to have run.
pub enum Rejection {
    /// `MOVED`: the hash slot now belongs to this node.
    Moved(Node),
    /// `ASK`: the slot is being migrated to this node. The keys have already moved there, or do not
    /// exist.
    Ask(Node),
    /// `TRYAGAIN`: the slot is being migrated, and the command's keys are not all on the same node.
    TryAgain,
    /// `NOSCRIPT`: the server does not have the Lua script in its cache.
    NoScript,
    /// The node is no longer a primary.
    Demoted,
    Other,
}

impl Rejection {
    pub fn of(error: &ServerError, node: &Node) -> Self {
        let target = || {
            let (host, port) = error.details()?.split_once(' ')?.1.rsplit_once(':')?;
            announced(host, port.parse().ok()?, node)
        };
        match error.code() {
            "MOVED" => target().map_or(Self::Other, Self::Moved),
            "ASK" => target().map_or(Self::Other, Self::Ask),
            "TRYAGAIN" => Self::TryAgain,
            "NOSCRIPT" => Self::NoScript,
            "READONLY" | "MASTERDOWN" | "UNBLOCKED" => Self::Demoted,
            _ => Self::Other,
        }
    }
}

/// Turns an error reply into a one-line message for the operator. Redis quotes the arguments of an
/// unknown command, and the keys that an ACL denies. Either may contain a secret, so both are left
/// out.
pub fn explain(error: &ServerError, node: &Node) -> Error {
    let (code, details) = (error.code(), error.details().unwrap_or_default());
    let denied = ["ACL failure", "The user executing"].iter().any(|text| details.contains(text));
    match code {
        "NOAUTH" => Misconfigured(format!(
            "Redis at {node} needs a password; put user:password@ or :password@ in the URL"
        )),
        "WRONGPASS" => Misconfigured(format!(
            "Redis at {node} refused the user name or password; correct them in the URL"
        )),
        "DENIED" => Misconfigured(format!(
            "Redis at {node} is in protected mode; give it a password, and put that in the URL"
        )),
        _ if code == "NOPERM" || denied => {
            let command = details.split_once("to run the ").map(|(_, command)| command);
            forbidden(node, &format!("use the {}", command.unwrap_or("prefix's keys or channels")))
        }
        _ if details.starts_with("unknown command") => {
            let what = details.split(',').next().unwrap_or_default();
            Misconfigured(format!("{node} answered \"{what}\"; use Redis 7.0 or later, or Valkey"))
        }
        _ => Unavailable(format!("Redis at {node} answered {code} {details}")),
    }
}

pub fn forbidden(node: &Node, action: &str) -> Error {
    Misconfigured(format!("Redis at {node} does not let this user {action}; allow it in the ACL"))
}

/// The error for a reply that does not have the expected shape.
pub fn unreadable() -> Error {
    Unavailable("Redis sent an answer that can't be read".into())
}

#[cfg(test)]
mod tests {
    use redis::Value;

    use super::*;

    fn error(line: &str) -> ServerError {
        match redis::parse_redis_value(format!("-{line}\r\n").as_bytes()) {
            Ok(Value::ServerError(error)) => error,
            other => panic!("{other:?}"),
        }
    }

    fn node() -> Node {
        Node { host: "db".into(), port: 1 }
    }

    #[test]
    fn arguments_that_redis_quotes_are_left_out() {
        for line in [
            "ERR unknown command 'EVALSHA', with args beginning with: 'hunter2'",
            "NOPERM User u has no permissions to access the 'hunter2' key",
            "ERR ACL failure in script: User u has no permissions to access the 'hunter2' key",
        ] {
            let explained = explain(&error(line), &node());
            assert!(
                matches!(explained, Misconfigured(text) if !text.contains("hunter2")),
                "{line}"
            );
        }
    }

    #[test]
    fn a_redirection_names_its_target() {
        for (line, target) in [("MOVED 7 ::1:2", "[::1]:2"), ("MOVED 7 :2", "db:2")] {
            let rejection = Rejection::of(&error(line), &node());
            assert!(
                matches!(rejection, Rejection::Moved(to) if to.to_string() == target),
                "{line}"
            );
        }
        assert!(matches!(Rejection::of(&error("MOVED"), &node()), Rejection::Other));
    }
}
