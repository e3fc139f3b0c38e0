//! Standard MCP towards the client, whichever transport carries it.

mod channel;
mod interests;
mod notifications;
mod rendered;
mod sender;
mod session;
mod sessions;
mod stdio;
mod turn;

pub(crate) use notifications::NotificationStream;
pub(crate) use rendered::Rendered;
pub(crate) use sender::{ClientSender, Queued};
pub(crate) use session::{MAX_IN_FLIGHT, Session};
pub(crate) use sessions::{SessionLease, Sessions};
pub(crate) use stdio::serve as serve_stdio;
pub(crate) use turn::Turn;
