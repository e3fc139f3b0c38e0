//! A JSON parser that keeps source positions, so that unreplaced text keeps its exact bytes.
//!
//! `serde_json` gives no positions, drops repeated keys and rounds big numbers.

mod escape;
mod parse;

pub(crate) use escape::Offsets;
pub use escape::{escape, unescape};
pub use parse::{Node, NodeKind, Tree};
