//! The client-facing side: reads clients' messages, and writes the responses in their era.

mod adapter;
mod arguments;
mod call;
mod content;
mod envelope;
mod error;
mod filter;
mod members;
mod outline;
mod profile;
mod reader;
mod request;
mod result;

pub use adapter::{ClientAdapter, SessionUse};
pub use arguments::Arguments;
pub use call::{Call, CallKind};
pub use envelope::{ClientMessage, Envelope};
pub use error::{InvalidMessage, ProtocolError};
pub use filter::SubscriptionFilter;
pub use profile::ClientProfile;
pub use reader::MessageReader;
pub use request::{ClientRequest, Dialect, Handshake};
pub use result::ResultParts;
