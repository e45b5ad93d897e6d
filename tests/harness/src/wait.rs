//! Waits that fail the test when they take too long.

use std::time::Duration;

/// How long anything may take before a test fails. It is generous, because the machine may be busy.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// The pause between two attempts of [`eventually`].
const POLL: Duration = Duration::from_millis(25);

/// Fails the test if `work` hangs.
pub async fn within<T>(what: &str, work: impl Future<Output = T>) -> T {
    let done = tokio::time::timeout(TIMEOUT, work).await;
    done.unwrap_or_else(|_| panic!("waited {TIMEOUT:?} for {what}"))
}

/// Calls `find` again and again until it returns something.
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
