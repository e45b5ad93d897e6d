//! Reports, moderators' actions, and the log of those.

mod audit;
mod corrections;
mod play_record;
mod reports;
mod sanctions;
mod search;

pub use audit::Judge;
pub(crate) use reports::add_report;
pub use sanctions::{Ban, PlayerChanges};
