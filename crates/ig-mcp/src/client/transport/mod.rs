//! How messages reach a server and come back: over a child's pipes, or over HTTP.

mod authorizer;
mod either;
mod endpoint;
mod environment;
mod events;
mod http_sse;
mod json_body;
mod link;
mod location;
mod outgoing;
mod pending;
#[cfg(target_os = "linux")]
mod privileges;
mod process;
mod stdio;
mod streamable;
mod whole_body;

pub use authorizer::{Authorizer, Credential, Rejection};
pub(super) use either::Transport;
pub use endpoint::{Command, Endpoint, HttpEndpoint, InvalidEndpoint};
pub use environment::Inherit;
pub use events::EventReader;
pub(super) use outgoing::OutgoingMessage;
