//! Waits that fail the test when they take too long.

use std::time::Duration;

/// How long anything may take before a test fails. Generous, as the machine may be busy.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// Between two looks at something that can't wake us.
const POLL: Duration = Duration::from_millis(25);

/// Fails the test if `work` hangs.
pub async fn within<T>(what: &str, work: impl Future<Output = T>) -> T {
    let done = tokio::time::timeout(TIMEOUT, work).await;
    done.unwrap_or_else(|_| panic!("waited {TIMEOUT:?} for {what}"))
}

/// Looks again and again until something is found.
pub async fn eventually<T>(what: &str, mut find: impl AsyncFnMut() -> Option<T>) -> T {
    within(what, async {
        loop {
            match find().await {
                Some(found) => return found,
                None => tokio::time::sleep(POLL).await,
            }
        }
    })
    .await
}
