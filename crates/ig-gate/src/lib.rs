//! Exposes your service's actions to agents, behind one gate with a fixed order of refusals:
//! 404, 401, 403 for a scope, 403 or 503 for a live entitlement, then 429.
//!
//! ```
//! use ig_gate::*;
//!
//! struct Clock;
//!
//! #[async_trait]
//! impl LiveBinding for Clock {
//!     fn tag(&self) -> &str {
//!         "clock"
//!     }
//!
//!     async fn call_action(&self, _name: &str, _arguments: Vec<Value>) -> Result<Value, ActionError> {
//!         Ok(json!("noon"))
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), SetupError> {
//! let registry = BindingRegistry::default();
//! registry.mount(Clock);
//! let service = AgentService::builder(registry.view())
//!     .agent(AgentMetadata::new("clock").action("tell", json!({})))
//!     .build()?;
//!
//! let anonymous = RequestContext::default();
//! let told = service.handle_tool_call("clock/tell", Value::Null, &anonymous).await;
//! assert_eq!(told, Envelope::Result(json!("noon")));
//! assert_eq!(service.handle_tool_call("clock/set", Value::Null, &anonymous).await.status(), 404);
//! # Ok(()) }
//! ```
//!
//! The crate needs no particular runtime. The features are `jwt`, `jwks-url` and `tower`.

#[cfg(any(feature = "jwt", feature = "tower"))]
mod bearer;
mod crawlers;
mod deadline;
mod emission;
mod entitlements;
mod envelope;
#[cfg(feature = "jwt")]
pub mod jwt;
#[cfg(feature = "tower")]
pub mod layer;
mod limiter;
mod policy;
mod principal;
mod reason;
mod service;

pub use crawlers::{CrawlerTier, classify_user_agent};
pub use emission::{
    Axis, Denial, EmissionDecision, EmissionQuery, EnforcementTier, decide_emission,
    decide_emission_with,
};
pub use entitlements::{EntitlementMemo, EntitlementVerdict, Entitlements, LiveScope};
pub use envelope::{Envelope, Rejection};
pub use ig_core::SecretString;
pub use ig_gate_traits::*;
pub use limiter::InMemoryRateLimiter;
pub use policy::{CallPolicy, ReadPolicy, ScopeValue, surface_call_policy};
pub use principal::{
    Agent, CredentialFailure, EntitledPrincipal, Principal, PrincipalSource, Session,
    resolve_principal,
};
pub use reason::Reason;
pub use serde_json::json;
pub use service::{
    AgentManifest, AgentMetadata, AgentService, AgentServiceBuilder, AgentToolEntry,
    BindingRegistry, RegistryView, RequestContext, RootId, SetupError,
};
