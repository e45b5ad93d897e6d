//! The players who have sockets on this node, and their commands for the lobby.

mod lobby_queue;
mod notices;
mod store;
mod table;

pub use notices::show_challenges;
pub use store::StoredPlayer;
pub use table::{Sessions, SpawnStoreTask, StoreOp};
