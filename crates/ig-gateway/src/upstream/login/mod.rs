//! OAuth towards the tool servers. `ig-oauth` does the work; this joins it to the settings.

#[cfg(feature = "oauth")]
mod access;
#[cfg(feature = "oauth")]
mod settings;
mod state;
#[cfg(not(feature = "oauth"))]
mod unsupported;

#[cfg(feature = "oauth")]
pub(crate) use access::{Login, ServerLogins, link_tag};
#[cfg(feature = "oauth")]
pub(crate) use settings::{CONNECT_PATH, LoginSettings, UNNAMED};
pub(crate) use state::LoginState;
#[cfg(not(feature = "oauth"))]
pub(crate) use unsupported::{Login, LoginSettings, ServerLogins};
