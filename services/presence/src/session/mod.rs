//! The players who have sockets on this node, and their commands for the lobby.

mod lobby_queue;
mod store;
mod table;

pub use store::StoredPlayer;
pub use table::{Sessions, SpawnStoreTask, StoreOp};
