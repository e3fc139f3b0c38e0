//! Conformance checks for the store traits, which any implementation can run.
//!
//! Each function takes two handles on the same state, as two replicas would have. Pass a store
//! twice if it has no separate handles. The state must start with no data for the trait being
//! checked, and is left full of test data. No particular runtime is needed.
//!
//! ```
//! use ig_store::{InMemoryStore, contract};
//!
//! let store = InMemoryStore::default();
//! pollster::block_on(contract::counters(&store, &store))?;
//! # Ok::<(), contract::Violation>(())
//! ```
//!
//! Races are tested with concurrent futures on one task, which interleave wherever a store awaits.
//! These checks do not test whether a write survives a crash.

mod all;
mod approvals;
mod audit;
mod audited_charges;
mod counters;
mod marks;
mod memory;
mod pins;
mod records;
mod revocations;
mod step_ups;
mod support;
mod vault;
mod violation;

pub use all::all;
pub use approvals::approvals;
pub use audit::audit;
pub use audited_charges::audited_charges;
pub use counters::counters;
pub use marks::marks;
pub use memory::memory;
pub use pins::pins;
pub use records::records;
pub use revocations::revocations;
pub use step_ups::step_ups;
pub use vault::vault;
pub use violation::Violation;
