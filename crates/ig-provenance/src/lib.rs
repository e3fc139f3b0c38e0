//! Signed memory: proof of which entries led an agent to a call, in IntentGate's bytes.
//!
//! Each [`Entry`] is signed with the session's key and holds the hash of the one before it. With
//! the `std` feature, `MemoryStore` signs on write and verifies on read. Without it, the crate is
//! `no_std`.
//!
//! ```
//! use ig_provenance::{Entry, MasterKey, SessionKey, ZERO_HASH, verify_chain};
//!
//! let key = SessionKey::derive(&MasterKey::from_bytes(&[7; 32])?, "token-id")?;
//! let entry = Entry {
//!     id: "note-1".into(),
//!     session_id: "token-id".into(),
//!     timestamp: 1_800_000_000_000,
//!     data: b"pay account 1".to_vec(),
//!     prev_hash: ZERO_HASH.to_vec(),
//! };
//! let mut chain = [entry.sign(&key)?];
//! assert!(verify_chain(&key, &chain).is_ok());
//!
//! chain[0].entry.data = b"pay account 2".to_vec();
//! assert!(verify_chain(&key, &chain).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod chain;
mod citation;
mod envelope;
mod error;
mod key;
#[cfg(feature = "std")]
mod store;

pub use chain::{ZERO_HASH, verify_chain};
pub use citation::{Citation, Coverage, VerifiedCitation};
pub use envelope::{Entry, Envelope};
pub use error::{EntryError, ProvenanceError};
pub use ig_core::MasterKey;
pub use key::{SESSION_KEY_SIZE, SessionKey};
#[cfg(feature = "std")]
pub use {
    ig_store_traits::MemoryBackend,
    store::{InMemoryBackend, MemoryError, MemoryStore},
};
