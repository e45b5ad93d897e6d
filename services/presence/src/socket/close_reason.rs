use picas_protocol::close;
use picas_rules::Cause;

/// Why the server closes a socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseReason {
    NoHello,
    Unauthorized,
    Silent,
    TooBig,
    Malformed,
    NotReading,
    Flooding,
    Full,
    Draining,
    CutOff,
    Degraded,
}

impl CloseReason {
    /// The WebSocket close code and reason, the metric's label, and the cause if the fault is ours.
    pub fn details(self) -> (u16, &'static str, &'static str, Option<Cause>) {
        match self {
            Self::NoHello => (close::POLICY, "no hello within 10 s", "no_hello", None),
            Self::Unauthorized => (close::POLICY, "no valid hello", "unauthorized", None),
            Self::Silent => (close::POLICY, "no answer to pings", "silent", None),
            Self::TooBig => (close::TOO_BIG, "a message has at most 4096 bytes", "too_big", None),
            Self::Malformed => (close::PROTOCOL, "a malformed frame", "malformed", None),
            Self::NotReading => (close::POLICY, "too far behind in reading", "not_reading", None),
            Self::Flooding => (close::POLICY, "too many frames", "flooding", None),
            Self::Full => (close::FULL, "this node is full", "full", None),
            Self::Draining => (close::RECONNECT, close::DRAINING, "draining", Some(Cause::Drain)),
            Self::CutOff => {
                (close::RECONNECT, "this node is cut off", "cut_off", Some(Cause::Reconnect))
            }
            Self::Degraded => {
                (close::RECONNECT, "this node is too slow", "degraded", Some(Cause::Reconnect))
            }
        }
    }
}
