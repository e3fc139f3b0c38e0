use std::collections::{BTreeMap, HashSet};
use std::{fmt, sync::Arc, time::Duration};

use foldhash::HashMap;
use ig_gate_traits::{AuthPlugin, RateLimiter};

use super::gate::{Gate, Surface};
use super::metadata::{AgentManifest, AgentMetadata};
use super::{action::Action, agent_service::AgentService, registry::RegistryView};
use crate::{CallPolicy, CrawlerTier, Entitlements, InMemoryRateLimiter, classify_user_agent};

/// Sets up an [`AgentService`].
#[must_use]
pub struct AgentServiceBuilder {
    agents: Vec<AgentMetadata>,
    actions: Vec<Action>,
    pub(crate) gate: Gate,
}

/// Why a service cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// No tool name could reach this tag.
    #[error("the tag {0:?} is empty or holds a `/`")]
    InvalidTag(String),
    /// This name of an [`Action`] lacks its tag or its last part.
    #[error("the action {0:?} must be named <tag>/<action>")]
    InvalidName(String),
    /// This tag or tool is described twice, and the descriptions might disagree.
    #[error("{0:?} is declared twice")]
    Duplicate(String),
}

impl AgentService {
    /// Starts a service over these bindings.
    pub fn builder(bindings: RegistryView) -> AgentServiceBuilder {
        let mut builder = AgentServiceBuilder::new();
        builder.gate.bindings = bindings;
        builder
    }
}

impl Default for AgentServiceBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl AgentServiceBuilder {
    /// Starts a service of [`Action`]s. For live bindings too, use [`AgentService::builder`].
    pub fn new() -> Self {
        let gate = Gate {
            surfaces: HashMap::default(),
            manifest: AgentManifest { tools: Vec::new() },
            actions: HashMap::default(),
            bindings: RegistryView::default(),
            auth: None,
            classify: Box::new(classify_user_agent),
            entitlements: Entitlements::default(),
            limiter: None,
            auth_discovery_url: None,
            retry_after: Duration::from_secs(30),
            #[cfg(feature = "tower")]
            resolve_auth: None,
        };
        Self { agents: Vec::new(), actions: Vec::new(), gate }
    }

    /// Offers an action, and lists it in the manifest. Its tag cannot also be a binding's.
    pub fn action(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }

    /// Advertises a tag and its members.
    pub fn agent(mut self, metadata: AgentMetadata) -> Self {
        self.agents.push(metadata);
        self
    }

    /// Verifies credentials with `plugin`. Without one, requests that need a principal get a 401.
    pub fn auth(mut self, plugin: impl AuthPlugin + 'static) -> Self {
        self.gate.auth = Some(Box::new(plugin));
        self
    }

    /// Counts calls with `limiter`.
    ///
    /// The default is an [`InMemoryRateLimiter`] if any [`Action`] has a rate limit. Otherwise
    /// there is no default, and a binding that declares a limit answers 429.
    pub fn rate_limiter(mut self, limiter: impl RateLimiter + 'static) -> Self {
        self.gate.limiter = Some(Box::new(limiter));
        self
    }

    /// Checks scopes against live entitlements, for both calls and reads.
    pub fn entitlements(mut self, entitlements: Entitlements) -> Self {
        self.gate.entitlements = entitlements;
        self
    }

    /// Sets the URL, sent with every 401, at which a caller can get a credential.
    pub fn auth_discovery_url(mut self, url: impl Into<String>) -> Self {
        self.gate.auth_discovery_url = Some(url.into());
        self
    }

    /// How long a 503 asks the caller to wait. The default is 30 seconds.
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.gate.retry_after = wait;
        self
    }

    /// Tells crawlers apart with `classify` instead of [`classify_user_agent`].
    pub fn crawlers(
        mut self,
        classify: impl Fn(&str) -> Option<CrawlerTier> + Send + Sync + 'static,
    ) -> Self {
        self.gate.classify = Box::new(classify);
        self
    }

    /// Checks the metadata, and builds the service.
    ///
    /// # Errors
    ///
    /// A tag or an action has a name that cannot be called, or is declared twice.
    pub fn build(self) -> Result<AgentService, SetupError> {
        let Self { agents, actions, mut gate } = self;
        let mut tags = HashSet::new();
        for agent in agents {
            let tag = agent.tag.clone();
            if tag.is_empty() || tag.contains('/') {
                return Err(SetupError::InvalidTag(tag));
            }
            if !tags.insert(tag.clone()) {
                return Err(SetupError::Duplicate(tag));
            }
            let mut members = HashMap::default();
            for (name, kind) in agent.members() {
                if members.insert(name.clone(), kind).is_some() {
                    return Err(SetupError::Duplicate(format!("{tag}/{name}")));
                }
            }
            // Closed surfaces are not stored, so they are indistinguishable from absent ones.
            if agent.policy != CallPolicy::None {
                gate.surfaces.insert(tag, Surface { policy: agent.policy.clone(), members });
                gate.manifest.tools.push(agent.into_entry());
            }
        }
        add_actions(&mut gate, actions, &tags)?;
        Ok(AgentService(Arc::new(gate)))
    }
}

fn add_actions(
    gate: &mut Gate,
    actions: Vec<Action>,
    bound_tags: &HashSet<String>,
) -> Result<(), SetupError> {
    let mut by_tag = BTreeMap::new();
    for action in actions {
        let name = action.name.clone();
        let parts = name.split_once('/').filter(|(tag, rest)| !tag.is_empty() && !rest.is_empty());
        let Some((tag, member)) = parts else { return Err(SetupError::InvalidName(name)) };
        if bound_tags.contains(tag) {
            return Err(SetupError::Duplicate(tag.into()));
        }
        let metadata = by_tag.remove(tag).unwrap_or_else(|| AgentMetadata::new(tag));
        by_tag.insert(tag.to_owned(), metadata.action(member, action.schema.clone()));

        if action.rate_limit.is_some() {
            gate.limiter.get_or_insert_with(|| Box::new(InMemoryRateLimiter::default()));
        }
        if gate.actions.insert(name.clone(), action).is_some() {
            return Err(SetupError::Duplicate(name));
        }
    }
    gate.manifest.tools.extend(by_tag.into_values().map(AgentMetadata::into_entry));
    Ok(())
}

impl fmt::Debug for AgentServiceBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentServiceBuilder")
            .field("agents", &self.agents)
            .field("actions", &self.actions)
            .finish_non_exhaustive()
    }
}
