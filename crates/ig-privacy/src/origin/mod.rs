//! Where values come from, so that they can go back there.

mod echo;
mod record;
mod source;

pub(crate) use echo::Echo;
pub use record::Origin;
pub(crate) use record::USER_SERVER;
pub use source::Source;
