#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(any(feature = "postgres", feature = "redis"))]
mod background;
#[cfg(feature = "contract")]
pub mod contract;
#[cfg(feature = "in-memory")]
mod in_memory;
#[cfg(any(feature = "in-memory", feature = "sqlite"))]
mod lock;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod mark_row;
#[cfg(any(feature = "postgres", feature = "redis"))]
mod mirror;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "records")]
mod records;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "postgres", feature = "redis", feature = "sqlite"))]
mod target_columns;

#[cfg(feature = "in-memory")]
pub use in_memory::InMemoryStore;
#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
#[cfg(feature = "records")]
pub use records::{RecordKeeper, Records, Versioned};
#[cfg(feature = "redis")]
pub use redis::RedisStore;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;
