mod approvals;
mod counters;
mod feed;
mod format;
mod keys;
mod link;
mod marks;
mod memory;
mod pins;
mod records;
mod revocation_records;
mod revocations;
mod settings;
mod step_ups;
mod store;
mod sweep;
mod vault;

pub use store::RedisStore;
