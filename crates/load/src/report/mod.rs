//! A run's verdict, and the forms in which it is written.

pub mod baseline;
mod chart;
mod checks;
pub mod html;
pub mod junit;
pub mod merge;
mod stored;
pub mod summary;
pub mod verdict;
