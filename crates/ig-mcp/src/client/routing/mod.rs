//! Decides whom a server's own requests and notifications are for.
//!
//! A message that arrives on a call's own stream, or carries its progress token, belongs to that
//! call. Any other could concern any caller that the session has served, so it is passed on only if
//! there has been just one.

mod audience;
mod router;

pub(super) use audience::Audience;
pub(super) use router::{Delivery, Payload, Routed, Router};
