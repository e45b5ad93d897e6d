use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

/// A list that a client gets may be one second old at most. This leaves over half of that second for
/// reading and sending it.
const FRESH_FOR: Duration = Duration::from_millis(400);

/// Caches one value for a short time. Callers that ask together share one read.
pub struct TtlCache<T>(Mutex<Option<(Instant, Rc<T>)>>);

impl<T> Default for TtlCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> TtlCache<T> {
    /// Returns the cached value if it is fresh, and otherwise awaits `read`.
    pub async fn get<E>(&self, read: impl Future<Output = Result<T, E>>) -> Result<Rc<T>, E> {
        let asked = Instant::now();
        let mut cached = self.0.lock().await;
        if let Some((_, value)) =
            cached.as_ref().filter(|(at, _)| asked.duration_since(*at) < FRESH_FOR)
        {
            return Ok(value.clone());
        }
        let (at, value) = (Instant::now(), Rc::new(read.await?));
        *cached = Some((at, value.clone()));
        Ok(value)
    }
}
