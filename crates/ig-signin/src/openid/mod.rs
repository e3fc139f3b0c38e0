//! Sends a browser to the company's provider, and learns who came back.

mod config;
mod error;
mod flow;
mod http;
mod provider;
mod signer;

pub use config::OpenIdConfig;
pub use error::LoginError;
pub use flow::{Login, OpenId};
