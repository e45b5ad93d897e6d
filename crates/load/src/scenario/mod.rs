//! What a run is to do, and the file that can describe it.

pub mod file;
pub mod settings;
pub mod stages;
pub mod weights;
