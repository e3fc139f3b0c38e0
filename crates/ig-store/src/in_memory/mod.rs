mod approvals;
mod audit;
mod counters;
mod pins;
mod records;
mod revocations;
mod step_ups;
mod store;
mod vault;

pub use store::InMemoryStore;
