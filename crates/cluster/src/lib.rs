pub mod embedded;
pub mod store;
