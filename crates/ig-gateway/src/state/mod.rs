//! The state folder, the choice of stores, backup and recovery.

mod backup;
mod checks;
mod dir;
mod error;
mod folder;
mod key_file;
mod readable;
mod recover;
mod servers;
mod variables;

pub use backup::Backup;
pub use dir::StateDir;
#[cfg(feature = "wrap")]
pub(crate) use dir::is_key_in_environment;
pub use error::StateError;
#[cfg(feature = "wrap")]
pub(crate) use folder::WRAPPED;
pub use readable::ReadableState;
pub use recover::{EarlierTokens, Recovery};
