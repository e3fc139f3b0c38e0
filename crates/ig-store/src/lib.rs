//! Databases behind the traits of `ig-store-traits`, a feature each.

#[cfg(feature = "sqlite")]
mod sqlite;

#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;
