//! What the store traits promise, as checks that any implementation can run.
//!
//! Each function takes two handles on the same state, as two replicas would hold; a store that
//! has no handles is passed twice. That state must hold nothing of the trait that is checked, and
//! is left full of test data. No particular runtime is needed.
//!
//! ```
//! use ig_store::{InMemoryStore, contract};
//!
//! let store = InMemoryStore::default();
//! pollster::block_on(contract::counters(&store, &store))?;
//! # Ok::<(), contract::Violation>(())
//! ```
//!
//! Races are futures in flight together on one task: they find a gap wherever a store awaits.
//! Whether a write survives a crash is beyond these checks.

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
