//! Moves a desktop client's servers behind the gateway, and back.
//!
//! The servers, their secrets and the token go to a private folder in the state folder. The
//! client's file keeps one entry, which names that folder.

mod document;
mod error;
mod folder;
mod gateway_entry;
mod limits;
mod unwrap;
mod wrapping;

pub use error::WrapError;
pub use gateway_entry::wrapped_servers;
pub use unwrap::{Unwrapped, unwrap};
pub use wrapping::{Wrapped, wrap};
