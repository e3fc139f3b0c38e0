//! A gateway that lets a call through to an MCP server only if its token, the memories that it
//! cites and its budget all allow it.
//!
//! ```no_run
//! use ig_gateway::{Config, Gateway, StateDir};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let mut config = Config::default();
//! config.upstream.set_url("http://127.0.0.1:3001/mcp");
//! let listener = config.bind().await?;
//!
//! let state = StateDir::locate()?;
//! let gateway = Gateway::start(config, state.keys_or_generate()?, state.open_store()?.into()).await?;
//! gateway.serve(listener, std::future::pending()).await;
//! # Ok(()) }
//! ```

mod config;
mod gateway;
mod intent;
mod issue;
mod outbound;
mod pipeline;
mod rego;
mod request;
mod server;
mod state;
mod upstream;
mod verdict;

pub use config::{Config, ConfigError, Limits, UpstreamConfig};
pub use gateway::{Gateway, StartError, Stores};
pub use intent::{ChatConfig, IntentConfig, IntentRule};
pub use issue::{IssueError, describe_minted, restrictions_in, tidy_names};
pub use rego::{RegoError, RegoPolicy};
pub use state::{StateDir, StateError};
pub use upstream::UpstreamError;
