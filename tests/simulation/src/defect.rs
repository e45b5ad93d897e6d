//! Ways to break the product on purpose, to show that the checks can fail.

use bytes::Bytes;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    /// The store lets any append through.
    NoFence,
    /// Presence nodes' readings of a clock are two seconds too low, so no delay is given back.
    LowReadings,
    /// They are two seconds too high.
    HighReadings,
    /// Match nodes believe that the store is always down, so no grace period runs.
    EndlessOutage,
    /// Players are told of a tenth of each credit.
    UnderstatedCredit,
}

impl Defect {
    pub(crate) fn tamper_with_batch(self, batch: Bytes) -> Bytes {
        let error = match self {
            Self::LowReadings => -2_000,
            Self::HighReadings => 2_000,
            _ => return batch,
        };
        let lines = batch.split(|&byte| byte == b'\n').map(|line| {
            let mut message: Value = serde_json::from_slice(line).expect("a line of JSON");
            if let Some(left) = message.pointer_mut("/mail/act/reading/left") {
                *left = (left.as_i64().expect("a clock") + error).into();
            }
            message.to_string()
        });
        lines.collect::<Vec<_>>().join("\n").into()
    }
}
