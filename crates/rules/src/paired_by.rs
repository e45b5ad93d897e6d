use serde::{Deserialize, Serialize};

/// A match against a rival whom the players chose lifts no rating above this. So no number of
/// accounts that lose on purpose can lead to the top.
pub const CEILING_OF_CHOSEN: f64 = 1900.0;

/// Who decided that two players would meet. It sets how far their result is trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairedBy {
    /// Quick play or a public tournament, where neither could choose the other.
    Server,
    Operator,
    /// One of them, or both. A match of the first release doesn't say, and counts as this.
    #[default]
    #[serde(other)]
    Players,
}
