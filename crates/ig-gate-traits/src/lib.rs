#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod auth;
mod binding;
mod entitlement;
mod intent;
mod policy;
mod rate;
mod shared;

pub use async_trait::async_trait;
pub use auth::{AuthPlugin, VerifiedClaims};
pub use binding::{ActionError, LiveBinding};
pub use entitlement::{EntitlementQuery, EntitlementResolver};
pub use intent::{Intent, IntentExtractor, IntentQuery, ToolSummary};
pub use policy::{PolicyDecision, PolicyEngine, PolicyOutcome};
pub use rate::{MalformedRateSpec, RateKey, RateLimiter, RateOutcome, RateSpec};
pub use serde_json::{Map, Value};

/// A plugin failed. The caller gets an outage error, which never includes this cause.
pub type PluginError = Box<dyn std::error::Error + Send + Sync>;
