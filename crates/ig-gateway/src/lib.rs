#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![expect(unexpected_cfgs, reason = "`xtask/fuzz` sets `fuzzing`")]

mod approvals;
mod audit;
mod caller;
mod clock;
mod config;
mod controls;
mod default_remedy;
mod disk;
mod dispatch;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gateway;
mod identity;
mod intent;
mod issue;
mod large_reply;
mod lock;
#[cfg(feature = "oauth")]
mod logins;
mod mcp;
mod metrics;
#[cfg(feature = "models")]
mod models;
mod observing;
mod outbound;
mod pipeline;
mod privacy;
mod refusals;
mod relay;
mod reload;
mod request;
mod request_state;
mod reveal;
mod server;
mod shares;
#[cfg(feature = "signin")]
mod signin;
mod state;
mod status_reports;
mod stores;
mod time;
mod token_list;
mod trace;
mod trace_context;
mod trial;
mod upkeep;
mod upstream;
mod verdict;
mod watch;
mod webhook;
#[cfg(feature = "wrap")]
mod wrap;

pub use config::ModelConfig;
pub use config::{Allowance, AllowedCaller, WebhookConfig};
pub use config::{ApprovalsConfig, Config, ConfigError, JwtConfig, Limits, Plugins, PrivacyConfig};
pub use config::{OAuthConfig, PrivacyOverride, SandboxConfig, ToolRule, UpstreamConfig};
pub use gateway::{Gateway, StartError};
#[cfg(feature = "console")]
pub use ig_console::{Console, ConsoleConfig};
pub use ig_mcp::{Era, client::UpstreamError};
#[cfg(feature = "rego")]
pub use ig_rego::{RegoError, RegoPolicy};
pub use intent::{ChatConfig, IntentConfig, IntentRule};
pub use issue::{IssueError, renew};
#[cfg(feature = "oauth")]
pub use logins::OAuthServer;
pub use reload::Reloader;
pub use reveal::reveal_key;
pub use server::{local_admin, record_token};
#[cfg(feature = "console")]
pub use server::{local_console, serve_console};
pub use state::{Backup, EarlierTokens, ReadableState, Recovery, StateDir, StateError};
pub use stores::Stores;
pub use trial::{Trial, TrialCall, TrialError, TrialVerdict};
#[cfg(feature = "wrap")]
pub use wrap::{Unwrapped, WrapError, Wrapped, unwrap, wrap, wrapped_servers};
