use std::fmt;

use crate::{PluginError, async_trait};

/// Works out from a user's prompt which tools the agent has reason to call.
///
/// ```
/// use ig_gate_traits::{Intent, IntentExtractor, IntentQuery, PluginError, async_trait};
///
/// /// Allows the tools that the prompt names.
/// struct ByName;
///
/// #[async_trait]
/// impl IntentExtractor for ByName {
///     async fn extract(&self, query: IntentQuery<'_>) -> Result<Intent, PluginError> {
///         let names = query.tools.iter().map(|tool| tool.name.clone());
///         let allowed_tools = names.filter(|name| query.prompt.contains(name)).collect();
///         Ok(Intent { allowed_tools, ..Intent::default() })
///     }
/// }
/// ```
#[async_trait]
pub trait IntentExtractor: Send + Sync {
    /// What the prompt asks for.
    ///
    /// # Errors
    ///
    /// Return an error when you cannot tell. An [`Intent`] that allows nothing is a denial, and may
    /// be cached. Errors are logged, so they must not quote the prompt.
    async fn extract(&self, query: IntentQuery<'_>) -> Result<Intent, PluginError>;
}

/// One question to an [`IntentExtractor`].
#[derive(Clone, Copy)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct IntentQuery<'a> {
    /// What the user asked for, as the agent reports it.
    pub prompt: &'a str,
    /// The caller's tenant.
    pub tenant: &'a str,
    /// The caller.
    pub agent: &'a str,
    /// The tools to choose from.
    pub tools: &'a [ToolSummary],
}

impl fmt::Debug for IntentQuery<'_> {
    /// Leaves out the prompt, which is often personal.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntentQuery")
            .field("tenant", &self.tenant)
            .field("agent", &self.agent)
            .finish_non_exhaustive()
    }
}

/// A tool, as its server describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct ToolSummary {
    /// The name that it is called by.
    pub name: String,
    /// What it does. May be empty.
    pub description: String,
}

/// What a prompt asks for. Tool names are compared exactly.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::exhaustive_structs, reason = "a plugin writes it as a literal")]
pub struct Intent {
    /// The request in a few words. It may quote the prompt.
    pub summary: String,
    /// The only tools that may be called. An empty list denies every call.
    pub allowed_tools: Vec<String>,
    /// Tools that may not be called, even if they are also allowed.
    pub forbidden_tools: Vec<String>,
    /// How sure the extractor is, from 0 to 1. Only a policy acts on it.
    pub confidence: f64,
}
