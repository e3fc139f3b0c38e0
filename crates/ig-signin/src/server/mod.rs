//! The authorization server of an MCP endpoint.
//!
//! `routes` reads requests. `clients` knows who is asking, and `grants` what they have been given.

mod clients;
mod config;
mod error;
#[cfg(fuzzing)]
pub mod fuzzing;
mod grants;
mod host;
mod paths;
mod profile;
mod routes;
mod shared;

pub use config::{Settings, SignInConfig};
pub use host::{Host, JwtHolder, JwtRefusal, NewSignIn};
pub use profile::Profile;
pub use routes::AuthorizationServer;
pub use shared::Parts;
