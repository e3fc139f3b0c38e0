//! A gateway that lets a call through to an MCP server only if its caller, the prompt, the memories
//! that it cites, the policy and its budget all allow it, and keeps personal data out of the result.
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
//! let gateway = Gateway::start(config, state.keys_or_generate()?, state.open_stores().await?).await?;
//! gateway.serve(listener, std::future::pending()).await;
//! # Ok(()) }
//! ```

mod approvals;
mod audit;
mod config;
mod controls;
mod gateway;
mod intent;
mod issue;
mod lines;
mod mcp;
mod metrics;
mod object;
mod outbound;
mod pipeline;
mod privacy;
mod protocol;
mod rego;
mod reload;
mod request;
mod server;
mod state;
mod stores;
mod time;
mod upkeep;
mod upstream;
mod verdict;

pub use config::{ApprovalsConfig, Config, ConfigError, JwtConfig, Limits, Plugins, PrivacyConfig};
pub use config::{ToolRule, UpstreamConfig, read_toml};
pub use gateway::{Gateway, StartError};
pub use intent::{ChatConfig, IntentConfig, IntentRule};
pub use issue::{IssueError, describe_minted, restrictions_in, tidy_names};
pub use rego::{RegoError, RegoPolicy};
pub use reload::Reloader;
pub use server::local_admin;
pub use state::{StateDir, StateError};
pub use stores::Stores;
pub use upstream::UpstreamError;
