//! JSON as its source text, so that what is not replaced keeps its bytes.
//!
//! `serde_json` gives no positions, drops repeated keys and rounds big numbers.

mod escape;
mod parse;

pub(crate) use escape::Offsets;
pub use escape::{escape, unescape};
pub use parse::{Node, NodeKind, Tree};
