//! Makes the gateway the authorization server of its own `/mcp`.

mod host;
mod start;

pub(crate) use start::{reload, start};
