//! Relays what the pipeline has allowed to the tool servers, and protects all that comes back.

mod app;
pub(crate) mod connect;
mod conversation;
mod forward;
mod handshake;
mod list;
mod notifications;
mod outgoing;
mod protect;
mod suspended;
mod view;

pub(crate) use forward::forward;
pub(crate) use handshake::{discover, initialize};
pub(crate) use list::list;
pub(crate) use notifications::notification_params;
pub(crate) use suspended::SuspendedCalls;
pub(crate) use view::View;
