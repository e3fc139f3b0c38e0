//! The audit log: one record for each decision and admin action, in an HMAC chain.

mod anchor;
mod chain;
mod copy;
mod filter;
mod gap;
mod hidden;
mod histogram;
mod index;
mod retention;
mod seal;
mod search;
mod verify;

pub(crate) use chain::Audit;
pub(crate) use copy::StdoutCopy;
pub(crate) use filter::AuditFilter;
