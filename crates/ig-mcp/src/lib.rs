#![doc = include_str!("../README.md")]

pub mod client;
mod client_capabilities;
mod definition;
mod edge;
pub mod header;
mod json;
pub mod jsonrpc;
mod lines;
mod lock;
pub mod memory;
mod message;
pub mod meta;
mod method;
pub mod offload;
mod revision;
pub mod sse;

pub use client_capabilities::ClientCapabilities;
pub use edge::{Arguments, Call, CallKind, ClientRequest, Handshake, SubscriptionFilter};
pub use edge::{ClientAdapter, ClientProfile, ProtocolError, ResultParts, SessionUse};
pub use edge::{ClientMessage, Dialect, Envelope, InvalidMessage, MessageReader};
pub use json::{Fields, Json, NotAnObject, RawObject, check_unambiguous};
pub use lines::{Line, LineReader, write_line};
pub use message::{ErrorObject, LogLevel, Notification, Reply, RequestId};
pub use message::{MalformedMessage, ServerMessage, ServerRequest};
pub use method::{ClientCapability, Listing, Method, NotificationMethod, ServerMethod};
pub use revision::{Era, Revision};
