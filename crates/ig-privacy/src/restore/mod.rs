//! Puts values back, for those who are granted them and for the servers that they came from.

mod exposure;
mod json_stream;
mod links;
mod mask;
mod options;
mod recipient;
mod restorer;
mod revealed;
mod stream;
mod text_stream;

pub(crate) use exposure::words_shown;
pub use options::{Grant, RestoreOptions, Withheld};
pub use recipient::{Recipient, World};
pub(crate) use restorer::{may_hold_a_marker, restore};
pub use revealed::Revealed;
pub use stream::StreamRestorer;
