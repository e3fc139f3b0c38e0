//! Signs a person in at the company's OpenID provider.

mod config;
mod error;
mod flow;
mod http;
mod provider;
mod signer;

pub use config::OpenIdConfig;
pub use error::LoginError;
pub use flow::{Login, OpenId};
