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
mod origin;
mod proxies;
mod routes;
mod run_to_completion;
mod standard;
mod state;
mod status;
mod streaming;
mod v1;

pub use admin::local_admin;
pub(crate) use admin::{AdminState, Admins};
pub(crate) use body::BodyReader;
pub(crate) use listen::serve;
pub(crate) use proxies::TrustedProxies;
pub(crate) use routes::{Port, router};
pub(crate) use state::ServerState;
