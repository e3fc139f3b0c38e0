#![doc = include_str!("../README.md")]

mod access;
mod account;
mod assertion;
mod challenge;
mod client;
mod config;
mod discovery;
mod error;
mod fetch;
mod grant;
mod local;
mod login;
mod probe;
mod renewal;
mod server;
mod token;

pub use access::{Access, AccessObserver};
pub use account::{Account, Logout, Status};
pub use challenge::Challenge;
pub use client::client_metadata;
pub use config::{GrantType, OAuthConfig};
pub use error::Error;
pub use local::LocalLogin;
pub use login::{PendingLogin, Redirect, state_in};
pub use server::{HostedServer, reseal};
