//! `/v1/admin/*` and `/v1/reveal`. Each action is in the audit before it takes effect.

mod access;
mod approvals;
mod audit;
mod json;
mod kill_switch;
mod local;
mod middleware;
mod observe;
mod reveal;
mod routes;
mod state;
mod tokens;
mod tools;

pub use local::local_admin;
pub(super) use routes::{reveal_route, routes};
pub(crate) use state::{AdminState, Admins};
