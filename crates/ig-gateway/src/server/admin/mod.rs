//! `/v1/admin/*` and `/v1/reveal`. Each action is in the audit before it takes effect.

mod access;
mod approvals;
mod audit;
#[cfg(feature = "console")]
mod console;
mod json;
mod kill_switch;
mod local;
mod middleware;
mod observe;
mod reveal;
mod routes;
mod servers;
mod state;
mod tokens;
mod tools;

#[cfg(feature = "console")]
pub(crate) use console::console;
#[cfg(feature = "console")]
pub use console::{local_console, serve_console};
pub use local::{local_admin, record_token};
pub(super) use routes::{reveal_route, routes};
pub(crate) use state::{AdminState, Admins};
