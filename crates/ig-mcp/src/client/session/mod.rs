//! One session with a tool server, in either era and over either transport.

mod connection;
mod era;
mod established;

pub(super) use era::{Negotiation, Outcome, may_need_legacy_session, needs_own_session};
pub(super) use established::Session;
