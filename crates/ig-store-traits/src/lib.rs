//! What a database must offer to hold the gateway's state or an agent's memory.
//!
//! Stores see opaque names and records, and make no decisions. Implement the traits with the
//! re-exported [`macro@async_trait`] attribute; they need no particular runtime.

mod counter;
mod error;
mod memory;
mod revocation;

pub use async_trait::async_trait;
pub use counter::{Charge, ChargeOutcome, CounterStore};
pub use error::StoreError;
pub use memory::{AppendOutcome, MemoryBackend, NewRecord};
pub use revocation::{Revocation, RevocationStore};
