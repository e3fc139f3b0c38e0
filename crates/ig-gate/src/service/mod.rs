//! A service's actions and signals, offered to agents.

mod builder;
mod gate;
mod metadata;
mod registry;

use std::{fmt, sync::Arc};

use ig_core::SecretString;
use serde_json::Value;

use crate::{
    EmissionQuery, EntitlementMemo, Envelope, Principal, PrincipalSource, ReadPolicy, Rejection,
    Session,
};
pub use builder::{AgentServiceBuilder, SetupError};
use gate::Gate;
pub use metadata::{AgentManifest, AgentMetadata, AgentToolEntry};
pub use registry::{BindingRegistry, RegistryView, RootId};

/// Routes tool calls to live bindings, through the gate. Clones are handles to the same service.
#[derive(Clone)]
pub struct AgentService(pub(crate) Arc<Gate>);

/// What is known of one request.
#[derive(Clone, Debug, Default)]
pub struct RequestContext {
    /// The bearer credential, which is all that a tool call is judged by.
    pub jwt: Option<SecretString>,
    /// Who the caller says they are, for your own logs. The gate never reads it.
    pub user_id: Option<String>,
    /// A session that you have verified. It counts for reading only.
    pub session: Option<Session>,
    /// The request's live verdicts, if it is checked more than once.
    pub entitlement_memo: Option<EntitlementMemo>,
    /// The request's URL, for entitlement resolvers.
    pub url: Option<String>,
}

impl AgentService {
    /// Starts a service over these bindings.
    pub fn builder(bindings: RegistryView) -> AgentServiceBuilder {
        AgentServiceBuilder::new(bindings)
    }

    /// Every surface that is not closed.
    pub fn manifest(&self) -> &AgentManifest {
        &self.0.manifest
    }

    /// Runs the gate, then the member that `tool` names as `<tag>/<action or signal>`.
    ///
    /// An action gets a list as its arguments, `null` as none, and any other value as one. A signal
    /// is read when `params` is `null` or `{}`; any other value is written to it first.
    pub async fn handle_tool_call(
        &self,
        tool: &str,
        params: Value,
        context: &RequestContext,
    ) -> Envelope {
        let result = match self.0.admit_call(tool, &params, context).await {
            Ok(admitted) => admitted.dispatch(params).await.map_err(Rejection::from),
            Err(rejection) => Err(rejection),
        };
        result.map_or_else(Envelope::Rejected, Envelope::Result)
    }

    /// Runs the same gate, for a call that you carry out elsewhere. It uses quota as a call does.
    pub async fn authorize(
        &self,
        tool: &str,
        params: &Value,
        context: &RequestContext,
    ) -> Envelope {
        let admitted = self.0.admit_call(tool, params, context).await;
        admitted.map_or_else(Envelope::Rejected, |_| Envelope::Authorized)
    }

    /// Decides whether a request may read something with this policy, and says who it is from.
    pub async fn authorize_read(
        &self,
        policy: &ReadPolicy,
        user_agent: Option<&str>,
        context: &RequestContext,
    ) -> Result<Principal, Rejection> {
        let source =
            PrincipalSource { jwt: context.jwt(), user_agent, session: context.session.as_ref() };
        self.0.admit(EmissionQuery::Read(policy), source, context).await
    }
}

impl RequestContext {
    /// A request that presents this credential.
    pub fn with_jwt(jwt: impl Into<SecretString>) -> Self {
        Self { jwt: Some(jwt.into()), ..Self::default() }
    }

    fn jwt(&self) -> Option<&str> {
        self.jwt.as_ref().map(|jwt| jwt.expose().as_str())
    }
}

impl fmt::Debug for AgentService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentService").field("manifest", self.manifest()).finish_non_exhaustive()
    }
}
