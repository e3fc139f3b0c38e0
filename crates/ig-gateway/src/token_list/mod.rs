//! The list of tokens: those that were minted here, and those that a gateway has seen in use.
//!
//! It holds no signature, so nothing in it can be used as a token. No authorization decision
//! depends on it.

mod entry;
mod list;
mod report;
mod sightings;

pub(crate) use list::TokenList;
pub(crate) use sightings::Sightings;
