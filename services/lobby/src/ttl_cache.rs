use std::rc::Rc;
use std::time::Duration;

use picas_store::StoreError;
use tokio::sync::Mutex;
use tokio::time::Instant;

/// Under half of the second that a list may be old, which leaves the rest for reading and sending it.
const FRESH_FOR: Duration = Duration::from_millis(400);

/// A value from the store that all callers share, so that a crowd costs no more reads than one.
pub struct TtlCache<T>(Mutex<Option<(Instant, Rc<T>)>>);

impl<T> Default for TtlCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> TtlCache<T> {
    /// `read` is run only if the value is old.
    pub async fn get(
        &self,
        read: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<Rc<T>, StoreError> {
        let asked = Instant::now();
        let mut kept = self.0.lock().await;
        if let Some((_, value)) =
            kept.as_ref().filter(|(at, _)| asked.duration_since(*at) < FRESH_FOR)
        {
            return Ok(value.clone());
        }
        let (at, value) = (Instant::now(), Rc::new(read.await?));
        *kept = Some((at, value.clone()));
        Ok(value)
    }
}
