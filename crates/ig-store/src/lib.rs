//! Databases behind the traits of `ig-store-traits`, a feature each.

#[cfg(any(feature = "postgres", feature = "redis"))]
mod mirror;
#[cfg(feature = "sqlite")]
mod sqlite;

#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;
