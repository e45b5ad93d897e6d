//! The signals that cut a run short.

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::error::LoadError;

/// SIGTERM, which a Kubernetes Job sends at its deadline, and SIGINT.
pub struct StopSignals([Signal; 2]);

impl StopSignals {
    /// From now on, neither signal ends the process.
    pub fn listen() -> Result<Self, LoadError> {
        let listen = |kind| {
            signal(kind)
                .map_err(|cause| LoadError::Usage(format!("can't listen for signals: {cause}")))
        };
        Ok(Self([listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?]))
    }

    pub async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
