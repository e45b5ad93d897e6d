//! The open sockets, and the limits on them. Nothing here depends on what transport carries a socket.

mod close_reason;
mod limits;
mod liveness;
mod state;
mod table;

pub use close_reason::CloseReason;
pub use limits::{Cost, too_many_waiting};
pub use state::{Caller, Socket, SocketId, SocketSink, Stage};
pub use table::{Sockets, encode};
