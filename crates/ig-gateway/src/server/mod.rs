//! The HTTP side: routes, and the loop that accepts connections.

mod admin;
mod body;
#[cfg(feature = "oauth")]
mod connect;
mod connection;
mod http_sse;
mod incoming;
mod listen;
mod message;
#[cfg(feature = "models")]
mod models;
mod origin;
mod proxies;
mod routes;
mod run_to_completion;
mod standard;
mod state;
mod status;
mod streaming;
mod v1;

#[cfg(feature = "console")]
pub(crate) use admin::console;
pub(crate) use admin::{AdminState, Admins};
pub use admin::{local_admin, record_token};
#[cfg(feature = "console")]
pub use admin::{local_console, serve_console};
pub(crate) use body::BodyReader;
pub(crate) use listen::serve;
pub(crate) use proxies::TrustedProxies;
pub(crate) use routes::{Port, router};
pub(crate) use state::ServerState;
