//! Shows people the values behind the placeholders of a token's family.

mod approval;
mod key;
mod values;

pub(crate) use approval::reveal_approval;
pub use key::reveal_key;
pub(crate) use key::{RevealKey, is_reveal_key};
pub(crate) use values::{reveal, summary};
