//! The SQL database, which a server may run without.

use std::cell::Cell;

use picas_protocol::{ErrorCode, Failure};
use picas_records::{Ladder, Records};

use crate::metrics;

/// The database, if there is one, and whether it is reachable.
pub struct Database {
    records: Option<Records>,
    is_up: Cell<bool>,
    pub ladder: Ladder,
}

impl Database {
    pub fn new(records: Option<Records>, ladder: Ladder) -> Self {
        Self { is_up: Cell::new(records.is_some()), records, ladder }
    }

    pub fn records(&self) -> Result<&Records, Failure> {
        let message = "this server has no database, so it keeps no accounts, ratings or history";
        self.records.as_ref().ok_or_else(|| Failure::new(ErrorCode::NoDatabase, message))
    }

    pub fn is_configured(&self) -> bool {
        self.records.is_some()
    }

    /// Whether the database answered when it was last checked, which happens every second.
    pub fn is_up(&self) -> bool {
        self.is_up.get()
    }

    pub fn set_up(&self, is_up: bool) {
        self.is_up.set(is_up);
        metrics::DATABASE_DOWN.set((!is_up).into());
    }
}
