//! The message types that both sides share, and the parser for a server's messages.

mod id;
mod log_level;
mod notification;
mod reply;
mod salvage;
mod server;

pub use id::RequestId;
pub use log_level::LogLevel;
pub use notification::Notification;
pub use reply::{ErrorObject, Reply};
pub use server::{MalformedMessage, ServerMessage, ServerRequest};
