//! The sessions with one server, and which of them serves which caller.

mod assignments;
mod backoff;
mod discovery;
mod entry;
mod exchange;
mod fallback;
mod lease;
mod session_pool;
mod state;
mod subscriptions;
mod upkeep;

pub use exchange::{Exchange, Question, Step};
pub use lease::{Lease, Subscription};
pub use session_pool::SessionPool;
