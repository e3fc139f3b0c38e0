//! The client of a tool server, over stdio or HTTP and in either era.
//!
//! Start at [`SessionPool`]. It opens sessions, opens them again when they end, and decides which
//! caller is served by which. A [`Lease`] on a session sends one request, and the [`Exchange`] that
//! follows yields all that the server says until it replies.

mod error;
mod mirror;
mod observer;
mod options;
mod pages;
mod pool;
mod request;
mod routing;
mod schema;
mod server_info;
mod session;
mod tool;
mod transport;

pub use error::{LoginNeeded, UpstreamError};
pub use ig_sandbox::Sandbox;
pub use observer::{Discovered, NotificationSource, Observer, Owner};
pub use options::Options;
pub use pool::{Exchange, Lease, Question, SessionPool, Step, Subscription};
pub use request::{Input, InputRequired, OutgoingRequest};
pub use server_info::ServerInfo;
pub use tool::{Tool, ToolList};
pub use transport::{Authorizer, Credential, Rejection};
pub use transport::{Command, Endpoint, EventReader, HttpEndpoint, Inherit, InvalidEndpoint};
