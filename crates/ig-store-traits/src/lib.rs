//! What a database must offer to hold the gateway's state, an agent's memory or a vault.
//!
//! Stores see opaque names and records, and make no decisions. Implement the traits with the
//! re-exported [`macro@async_trait`] attribute; they need no particular runtime.

mod counter;
mod error;
mod memory;
mod revocation;
mod vault;

pub use async_trait::async_trait;
pub use counter::{Charge, ChargeOutcome, CounterStore};
pub use error::StoreError;
pub use memory::{AppendOutcome, MemoryBackend, NewRecord};
pub use revocation::{Revocation, RevocationStore};
pub use vault::{ScopeId, VaultLog, VaultStore};
