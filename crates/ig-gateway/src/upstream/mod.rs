//! The tool servers: their settings, their names, and which of their tools are offered.
//!
//! The sessions with each server are in its `ig_mcp::client::SessionPool`.

mod catalog;
mod login;
mod naming;
mod notifications;
mod offer;
mod people;
mod pins;
mod readiness;
mod registry;
mod selection;
mod settings;
mod starter;
mod tool_server;
mod upstreams;
mod variants;

pub(crate) use catalog::Tool;
pub(crate) use login::LoginState;
#[cfg(feature = "oauth")]
pub(crate) use login::{CONNECT_PATH, LoginSettings, ServerLogins, UNNAMED, link_tag};
pub(crate) use naming::{Naming, is_hashed, is_reserved};
pub(crate) use notifications::UpstreamNotification;
pub(crate) use pins::{Pins, awaits_review};
pub(crate) use settings::{ServerSettings, explain};
pub(crate) use starter::ServerStarter;
pub(crate) use tool_server::ToolServer;
pub(crate) use upstreams::Upstreams;
