//! The differences between the eras of MCP. `negotiation` finds out a server's era, and after that
//! only `adapter` depends on it.

mod adapter;
mod legacy;
mod listen;
mod modern;
mod negotiation;

pub(super) use adapter::ServerAdapter;
pub(crate) use adapter::{Outcome, may_need_legacy_session, needs_own_session};
pub(crate) use negotiation::Negotiation;
pub(super) use negotiation::Negotiator;
