//! Tracks where values come from, so that they can be restored for the same server.

mod echo;
mod record;
mod source;

pub(crate) use echo::Echo;
pub use record::Origin;
pub(crate) use record::USER_SERVER;
pub use source::Source;
