#![doc = include_str!("../README.md")]

// regorus parses a policy, `compile` turns it into a `plan`, and `evaluation` runs that. regorus's
// own interpreter and builtins are not used, since they differ from OPA's in ways that allow calls.
mod builtins;
mod compile;
mod decision;
mod error;
mod evaluation;
mod explanation;
mod plan;
mod policy;
mod program;
mod value;

pub use error::RegoError;
pub use ig_gate_traits::{PluginError, PolicyDecision, PolicyEngine, PolicyOutcome};
pub use policy::RegoPolicy;
