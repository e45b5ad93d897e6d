//! When a socket is pinged, and when it is closed for its silence.

use picas_rules::Millis;

/// Only idle sockets are pinged. This also keeps proxies from closing them.
const PING_AFTER: Millis = Millis(8_000);

/// Sockets are checked every half second, so a silent player is noticed within 15 s.
const ANSWER_WITHIN: Millis = Millis(5_000);

/// An overloaded node is late in sending pings and in reading their answers.
const ANSWER_IN_OVERLOAD_WITHIN: Millis = Millis(30_000);

#[derive(Debug, PartialEq)]
pub enum Liveness {
    Open,
    NeedsPing,
    Silent,
}

/// `heard` is when the socket last sent anything, and `pinged` is when it was last pinged.
pub fn judge(heard: Millis, pinged: Millis, now: Millis, is_overloaded: bool) -> Liveness {
    let limit = if is_overloaded { ANSWER_IN_OVERLOAD_WITHIN } else { ANSWER_WITHIN };
    match pinged > heard {
        true if now - pinged >= limit => Liveness::Silent,
        false if now - heard >= PING_AFTER => Liveness::NeedsPing,
        _ => Liveness::Open,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_is_silent_only_once_it_has_had_time_to_answer_a_ping() {
        let cases = [
            (0, 0, 7_999, false, Liveness::Open),
            (0, 0, 8_000, false, Liveness::NeedsPing),
            (0, 0, 60_000, false, Liveness::NeedsPing),
            (0, 8_000, 12_999, false, Liveness::Open),
            (0, 8_000, 13_000, false, Liveness::Silent),
            (8_000, 8_000, 13_000, false, Liveness::Open),
            (0, 8_000, 37_999, true, Liveness::Open),
            (0, 8_000, 38_000, true, Liveness::Silent),
        ];
        for (heard, pinged, now, is_overloaded, expected) in cases {
            let judged = judge(Millis(heard), Millis(pinged), Millis(now), is_overloaded);
            assert_eq!(judged, expected, "{heard}, {pinged}, {now}");
        }
    }
}
