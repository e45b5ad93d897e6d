//! Tests the store by really writing and publishing, on a key and a channel that no service uses.

use std::time::Duration;

use futures_util::StreamExt;
use picas_store::{Backend, Change, Key, Slot, Write};
use tokio::time::{Instant, timeout};

use super::{CheckResult, Severity};

/// How many writes are timed. Only the fastest counts, because the first also has to connect.
const WRITES: usize = 5;

/// A write slower than this gets a warning. Every move waits for one write, and a move should be
/// answered within 100 ms.
const SLOW_WRITE: Duration = Duration::from_millis(20);

/// How long to wait for the test message. This is generous: a service gives up on a silent
/// subscription after one second.
const ECHO_TIMEOUT: Duration = Duration::from_secs(5);

const KEY_TTL: Duration = Duration::from_secs(1);

pub async fn write(backend: &Backend) -> CheckResult {
    let mut quickest = Duration::MAX;
    for _ in 0..WRITES {
        let changes = vec![Change::PutFor(Key::plain("doctor", "probe"), "1".into(), KEY_TTL)];
        let (write, began) = (Write { guards: Vec::new(), changes }, Instant::now());
        if let Err(cause) = backend.store.write(Slot::Lobby, write).await {
            return Severity::Fail.of("writes", cause);
        }
        quickest = quickest.min(began.elapsed());
    }
    let took = format!("a durable write takes {:.1} ms", quickest.as_secs_f64() * 1000.0);
    if quickest > SLOW_WRITE {
        let advice =
            "and each move waits for one: keep the store and its replicas near, on fast disks";
        return Severity::Warn.of("writes", format!("{took}, {advice}"));
    }
    Severity::Ok.of("writes", took)
}

pub async fn pub_sub(backend: &Backend) -> CheckResult {
    const INBOX: &str = "doctor";
    let mut inbox = match backend.transport.subscribe(INBOX).await {
        Ok(inbox) => inbox,
        Err(cause) => return Severity::Fail.of("pub/sub", cause),
    };
    backend.transport.publish(INBOX, "echo".into());
    match timeout(ECHO_TIMEOUT, inbox.next()).await {
        Ok(Some(_)) => Severity::Ok.of("pub/sub", "a message that was published came back"),
        Ok(None) | Err(_) => Severity::Fail.of(
            "pub/sub",
            "a message that was published never came back: allow +publish and +spublish in the ACL, \
             and take away any proxy that lacks pub/sub",
        ),
    }
}
